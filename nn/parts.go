package nn

// Concurrent reports whether networks with these settings gain from being run side by side. The torch back end
// has threads of its own.
func (s Settings) Concurrent() bool { return s.Backend != "torch" }

// Squares is the squared length of the gradient of one of the optimiser's parts, counted in the order given.
// Different parts may be measured at once.
func (o *Optimizer) Squares(part int) (squares float64) {
	for i := range o.updates {
		if u := &o.updates[i]; u.part == part {
			squares += u.squares()
		}
	}
	return squares
}

// StepPart ends the step that [Optimizer.Begin] began, for one part. Different parts may take it at once.
func (o *Optimizer) StepPart(part int) {
	for i := range o.updates {
		if u := &o.updates[i]; u.part == part {
			u.step()
		}
	}
}
