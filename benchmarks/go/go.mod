module worker

go 1.27

require (
	gonum.org/v1/gonum v0.18.0
	instep v0.0.0
)

replace instep => ../../go
