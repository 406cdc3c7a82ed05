package nn

import (
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// Settings choose what computes a network. Embed them in an agent's own.
type Settings struct {
	Backend string `help:"what computes the networks; torch needs a build with libtorch" choices:"native,torch"`
	Device  string `help:"the torch back end's device: cpu, cuda or cuda:N"`
	Network string `help:"a gotch network given to torch.Register, in place of the built-in layers"`
}

// DefaultSettings choose the native back end.
var DefaultSettings = Settings{Backend: "native", Device: "cpu"}

// A Module is a network as a back end computes it. Its methods are those of [Network], which has checked the sizes.
type Module interface {
	// Tensors lists the weights, the same ones on every call. This package sets and changes their values.
	Tensors() []*Tensor
	Forward(x []float32, training bool) []float32
	Hidden() []float32
	Backward(dy, dx []float32, frozen bool)
}

var newTorch func(Settings, Architecture) (Module, error)

// ProvideTorch is how package nn/torch makes itself known.
func ProvideTorch(build func(Settings, Architecture) (Module, error)) { newTorch = build }

func newModule(s Settings, a Architecture) (Module, error) {
	if s.Backend == "" {
		s.Backend = DefaultSettings.Backend
	}
	if s.Device == "" {
		s.Device = DefaultSettings.Device
	}
	s, err := settings.Apply(s, "", settings.Of(s))
	switch {
	case err != nil:
		return nil, err
	case s.Backend == "torch" && newTorch == nil:
		return nil, input.Errorf("this build has no torch back end: in a checkout, build one with " +
			"`scripts/with-libtorch go build ./cmd/gyrogym` (a main of your own must import cli or nn/torch)")
	case s.Backend == "torch":
		return newTorch(s, a)
	case s.Device != DefaultSettings.Device:
		return nil, input.Errorf("the device %q needs the torch back end", s.Device)
	case s.Network != "":
		return nil, input.Errorf("the network %q needs the torch back end", s.Network)
	}
	return newNative(a), nil
}
