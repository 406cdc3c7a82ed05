package tune

import (
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
)

// hasPlugIn reports whether any trial may run a user's own code.
func (p Plan) hasPlugIn() bool {
	return p.Config.PlugIn() || slices.ContainsFunc(p.Space, func(d Dimension) bool { return d.Key == "agent.network" })
}

// needsProgram reports whether that code is in the program, and not only in an agent's file.
func (p Plan) needsProgram() bool {
	if !agents.IsFile(p.Config.Agent) {
		return p.hasPlugIn()
	}
	environment, err := env.Lookup(p.Config.Env)
	return err != nil || !environment.BuiltIn
}

// adoptBuild refuses to set the scores of one build's plug-in against another's. A study in which another build
// has scored nothing starts afresh.
func (s *Study) adoptBuild() error {
	switch {
	case s.store.build == s.plan.Config.Build():
	case s.counted() == 0:
		s.trials = nil
		return s.store.restart(s.plan.Config.Build())
	case s.plan.hasPlugIn() && s.store.build != "":
		return output.Study.Occupied(s.dir,
			input.Errorf("the study in %s is of another build (%s), whose plug-in may differ", s.dir, s.store.build))
	}
	return nil
}

// Notice is what to tell the user of a study that another build began and this one goes on with, and else empty.
func (s *Study) Notice() string {
	switch {
	case s.store.build == s.plan.Config.Build():
		return ""
	case s.plan.hasPlugIn():
		return s.dir + " does not say which build began it: if your plug-in has changed since, choose another folder"
	}
	return s.dir + " was begun by another build of gyrogym; its trials are kept as they were scored"
}
