//go:build torch

package torch

import (
	"maps"
	"runtime"
	"slices"
	"sync"

	lib "github.com/sugarme/gotch/libtch"
	gotchnn "github.com/sugarme/gotch/nn"
	"github.com/sugarme/gotch/ts"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/registry"
	"github.com/gyrogym/gyrogym/nn"
)

// A Builder makes a gotch module, with its variables under root, to stand in for the architecture that an agent
// asks for. The module takes a batch × a.Inputs tensor to a batch × a.Outputs() one, ending in the last layer's
// activation; the other layers are only a suggestion.
//
// Package nn draws each variable of two or more dimensions, and the "bias" beside a "weight", from the run's
// seed. The module's outputs also serve as its [nn.Network.Hidden].
type Builder func(root *gotchnn.Path, a nn.Architecture) ts.ModuleT

var builders = registry.Of[Builder]{Kind: "network"}

// Register lets agent.network name a module of your own. It panics if the name is taken.
func Register(name string, build Builder) { builders.Add(name, build) }

// building guards libtorch's one random stream.
var building sync.Mutex

func (m *module) buildCustom(name string, a nn.Architecture) error {
	build, err := builders.Lookup(name)
	if err != nil {
		return err
	}
	building.Lock()
	defer building.Unlock()
	resetSeed() // for the variables that package nn does not draw
	store := gotchnn.NewVarStore(m.pass.device)
	custom := build(store.Root(), a)
	variables := store.Variables()
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		v := variables[key]
		if lib.AtScalarType(handle(v.Ctensor())) != float || v.Dim() == 0 || v.Numel() == 0 {
			return input.Errorf("the variable %q of the network %q is not an array of float32", key, name)
		}
		m.adopt(key, handle(v.Ctensor()))
	}
	runtime.KeepAlive(store) // its finalizers free what variables points to

	pass := m.pass
	m.apply = func(x handle, training bool) (y, hidden handle) {
		in := ts.New(lib.AtShallowClone(x))
		defer in.MustDrop()
		out := custom.ForwardT(in, training)
		defer out.MustDrop()
		y = pass.own(lib.AtShallowClone(handle(out.Ctensor())))
		return y, y
	}
	const rows = 2
	y, _ := m.apply(m.brief.upload(make([]float32, rows*a.Inputs), rows, int64(a.Inputs)), false)
	if got, want := shapeOf(y), []int64{rows, int64(m.outputs)}; !slices.Equal(got, want) {
		return input.Errorf("the network %q gives the shape %v for %d rows, not %v", name, got, rows, want)
	}
	return nil
}
