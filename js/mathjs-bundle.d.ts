// The single-file build loads in a quarter of the time of the module tree, but ships without types.
declare module "mathjs/lib/browser/math.js" {
  const math: import("./types.js").MathJs;
  export default math;
}
