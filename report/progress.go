package report

// Progress is told how a long computation stands: the share of it that is done, from 0 to 1, and a short note,
// which may be empty. Whatever takes a Progress also takes nil.
type Progress func(done float64, note string)

// Tell calls p, unless it is nil.
func (p Progress) Tell(done float64, note string) {
	if p != nil {
		p(done, note)
	}
}
