package twin

import (
	"slices"

	"github.com/gyrogym/gyrogym/internal/input"
)

// The detectors.
const (
	COM         = "com"          // the centre of mass, in resampled pixels
	COMSmoothed = "com_smoothed" // the same after a Gaussian blur and a cut at the noise
	Peaks       = "peaks"        // the Bragg peaks' displacement, in resampled pixels
	GAN         = "gan"          // the anomaly score A_R + λ·A_D
	PCA         = "pca"          // the length of the linear twin's residual
	Matched     = "matched"      // the force in newtons; it needs a calibration
	PCAFocused  = "pca_focused"  // PCA with the residual focused as that of GAN is
)

var allDetectors = []string{COM, COMSmoothed, Peaks, GAN, PCA, Matched, PCAFocused}

// unsigned reports whether a detector is an anomaly score, which rises under a force of either sign.
func unsigned(detector string) bool { return slices.Contains([]string{GAN, PCA, PCAFocused}, detector) }

// Settings say how to train a model.
type Settings struct {
	Detectors []string `json:"detectors" help:"to train" choices:"com,com_smoothed,peaks,gan,pca,matched,pca_focused"`
	Seed      int      `json:"seed" help:"the seed of the held-out tenth and of the networks" range:"[0,9e15]"`
	Focus     float64  `json:"focus" help:"the residual's blur, in feature widths; the paper's is 0" range:"[0,4]"`

	Steps       int     `json:"steps" help:"the most GAN steps" range:"[1,1e8]"`
	Epochs      int     `json:"epochs" help:"if set, the most passes over the shots, in place of steps" range:"[0,1e5]"`
	Seconds     float64 `json:"seconds" help:"if set, the most seconds of GAN training" range:"[0,1e7]"`
	Width       int     `json:"width" help:"the widest hidden layer; the others halve it" range:"[16,2048]"`
	Rate        float64 `json:"rate" help:"Adam's first step size, which falls to zero over the budget" range:"(0,0.1]"`
	Adversarial float64 `json:"adversarial" help:"weight of the generator's adversarial loss" range:"[0,1e6]"`
	Backend     string  `json:"backend" help:"what runs the networks" choices:"native,torch"`
	Device      string  `json:"device" help:"the torch back end's device: cpu, cuda or cuda:N"`
}

// DefaultSettings trains the six detectors from COM to Matched.
func DefaultSettings() Settings {
	return Settings{
		Detectors: slices.Clone(allDetectors[:6]), Focus: 0.75,
		Steps: 3000, Width: 1024, Rate: 3e-4, Adversarial: 1, Backend: "native", Device: "cpu",
	}
}

func (s Settings) has(detector string) bool { return slices.Contains(s.Detectors, detector) }

// CheckUsed returns an error if a training with these settings would ignore one of the keys.
func (s Settings) CheckUsed(keys []string) error {
	budget := ""
	for _, key := range keys {
		switch {
		case key == "detectors" || key == "seed" || key == "focus" && s.has(PCAFocused):
		case key == "focus" && !s.has(GAN):
			return input.Errorf("focus is a setting of gan and pca_focused, which are not among the detectors")
		case !s.has(GAN):
			return input.Errorf("%s is a setting of gan, which is not among the detectors", key)
		case key == "steps" || key == "epochs" && s.Epochs > 0 || key == "seconds" && s.Seconds > 0:
			if budget != "" {
				return input.Errorf("%s and %s are both budgets: give one", budget, key)
			}
			budget = key
		}
	}
	return nil
}
