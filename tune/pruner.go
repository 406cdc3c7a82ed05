package tune

import (
	"strconv"

	"github.com/c-bata/goptuna"
	"github.com/c-bata/goptuna/medianstopping"
	"github.com/c-bata/goptuna/successivehalving"
)

// rungs are the shares of its budget at which each pruner looks at a trial.
var rungs = map[string][]float64{
	PrunerHalving: {0.2, 0.4},
	PrunerMedian:  {0.2, 0.4, 0.6, 0.8},
	PrunerNone:    nil,
}

// shouldPrune asks goptuna's pruner about a trial's latest rung. It shows the pruner that rung alone: over several,
// successive halving would enter a survivor's later values in the earlier rungs.
func shouldPrune(name string, trial *Trial, trials []*Trial) (bool, error) {
	rung := len(trial.Rungs) - 1
	view := &rungView{Storage: goptuna.NewInMemoryStorage()}
	for _, rival := range trials {
		if rival != trial && rival.State != Failed && len(rival.Rungs) > rung {
			view.trials = append(view.trials, atRung(rival.Rungs[rung]))
		}
	}
	var pruner goptuna.Pruner = medianstopping.NewMedianPruner()
	if name == PrunerHalving {
		pruner = &successivehalving.Pruner{MinResource: 1, ReductionFactor: 2}
	}
	study, err := goptuna.CreateStudy("", goptuna.StudyOptionStorage(view),
		goptuna.StudyOptionDirection(goptuna.StudyDirectionMaximize))
	if err != nil {
		return false, err
	}
	return pruner.Prune(study, atRung(trial.Rungs[rung]))
}

func atRung(value float64) goptuna.FrozenTrial {
	return goptuna.FrozenTrial{
		State:              goptuna.TrialStateComplete,
		IntermediateValues: map[int]float64{1: value},
		SystemAttrs:        map[string]string{"completed_rung_0": strconv.FormatFloat(value, 'g', -1, 64)},
	}
}

// A rungView is a storage whose trials are only read.
type rungView struct {
	goptuna.Storage
	trials []goptuna.FrozenTrial
}

func (v *rungView) GetAllTrials(int) ([]goptuna.FrozenTrial, error) { return v.trials, nil }
func (v *rungView) SetTrialSystemAttr(int, string, string) error    { return nil }
