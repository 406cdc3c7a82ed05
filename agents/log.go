package agents

// A Logger shows quantities of its training, such as a loss, in TensorBoard and in the run's report. Before it
// trains it is given a function to call with each new value. The run keeps their means over stretches of the budget,
// also across a resume. Embedding [Scalars] is all that it takes.
type Logger interface {
	SetLog(log func(name string, value float64))
}

// Scalars makes the agent that embeds it a [Logger].
type Scalars struct {
	log func(name string, value float64)
}

// SetLog says where values go.
func (s *Scalars) SetLog(log func(name string, value float64)) { s.log = log }

// Log notes a value. It is cheap enough for every update, and does nothing outside a run.
func (s *Scalars) Log(name string, value float64) {
	if s.log != nil {
		s.log(name, value)
	}
}
