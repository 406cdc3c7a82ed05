package twin

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/internal/robust"
	"github.com/gyrogym/gyrogym/twin/shots"
	"github.com/gyrogym/gyrogym/twin/tof"
)

func blob(x, y, width float64) []float32 {
	image := make([]float32, pixels)
	for i := range image {
		square := math.Pow(float64(i%side)-x, 2) + math.Pow(float64(i/side)-y, 2)
		image[i] = float32(math.Exp(-square / (2 * width * width)))
	}
	return image
}

func TestBlurAddsItsVariance(t *testing.T) {
	image, want := blob(30, 25, 3), blob(30, 25, 5)
	blur(image, 4, make([]float32, pixels))
	addScaled(image, -9.0/25, want)
	wantWithin(t, "the difference from a wider Gaussian", norm(image), 0, 0.01*norm(want))
}

func TestFocusHasItsTranspose(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		random := func() []float32 { return fillNormal(make([]float32, pixels), rng) }
		f, x, y := focus{random(), rapid.Float64Range(0, 30).Draw(t, "blur")}, random(), random()
		fx, fy, spare := slices.Clone(x), slices.Clone(y), make([]float32, pixels)
		f.apply(fx, spare)
		f.applyTransposed(fy, spare)
		if a, b := dot(fx, y), dot(x, fy); !(math.Abs(a-b) < 1e-3) {
			t.Fatalf("%g and %g", a, b)
		}
	})
}

func TestConventionalDetectorsFollowADarkCloudPastAHotPixel(t *testing.T) {
	dark := func(x, y float64) []float32 {
		image := slices.Repeat([]float32{200}, pixels)
		addScaled(image, -50, blob(x, y, 2))
		return image
	}
	mean, w := dark(20, 40), newWorkspace()
	mean[5*side+5] = 4000
	c := fitCloud(mean, make([]float32, pixels))
	wantWithin(t, "the width", c.Width, 1.9, 2.3)
	wantWithin(t, "the height", c.Height, -50, -35)
	c.density(w.image, dark(21.5, 39))
	for name, got := range map[string][2]point{
		COM:         {centreOfMass(w.image), {-10, 7.5}},
		COMSmoothed: {c.smoothedCentre(w.image, w), {-10, 7.5}},
		Peaks:       {c.peakShift(w.image), {1.5, -1}},
	} {
		wantWithin(t, name+"'s error", math.Hypot(got[0].X-got[1].X, got[0].Y-got[1].Y), 0, 0.01)
	}
}

func TestLinearTwinFindsWhatWasPlanted(t *testing.T) {
	rng, pattern := rand.New(rand.NewPCG(1, 2)), blob(30, 30, 8)
	scale(pattern, 1/norm(pattern))
	all := make([][]float32, 120)
	for i := range all {
		all[i] = fillNormal(make([]float32, pixels), rng)
		addScaled(all[i], 30*float64(1-2*(i%2)), pattern)
		scale(all[i], 5)
	}
	mean, scatter := meanAndScatter(all)
	twin := must(fitLinear(t.Context(), all, mean, scatter, rng))
	if len(twin.Components) != 1 {
		t.Fatalf("variances %v, want one", twin.Variances)
	}
	wantWithin(t, "the overlap", math.Abs(dot(twin.Components[0], pattern)), 0.97, 1)
	wantWithin(t, "the variance", twin.Variances[0], 850, 1050)
	wantWithin(t, "the noise", robust.Median(twin.Noise), 4.9, 5.1)
}

func TestDetectorsRankAsThePhysicsSays(t *testing.T) {
	skipIfShort(t)
	m := linearModel()
	if m.Training.Components != 10 || m.Training.Peaks != 6 {
		t.Errorf("%+v, want 6 components for fringes and 4 for the cloud, and 6 peaks", m.Training)
	}
	r := must(m.Sensitivity(t.Context(), usualTrial()))
	for detector, want := range map[string][2]float64{
		COM: {-0.4, 0.4}, Peaks: {1.6, 2.8}, PCA: {2, 4}, Matched: {10, 14}, PCAFocused: {6, 14},
	} {
		wantWithin(t, detector+"'s shift", r.of(detector).Responses[0].Shift, want[0], want[1])
	}
	s := tof.Default()
	moved := s.Quasimomentum(testForce) * side / s.Field
	wantWithin(t, "the peaks' displacement", r.of(Peaks).Slope*testForce, 0.8*moved, 1.15*moved)
}

// A few shots make a noisy template, which matches the noise of those very shots.
func TestMatchedReadsNewtonsWithoutBiasFromFewShots(t *testing.T) {
	skipIfShort(t)
	s := tof.Default()
	s.Angle, s.PositionNoise = 0, 0.5
	const force = -testForce / 3
	m := must(Train(t.Context(), simulateWith(s, 150, 0, 1), linearSettings(), nil))
	must(0, m.Calibrate(t.Context(), simulateWith(s, 40, force, 2), force))
	wantWithin(t, "the direction", m.Calibration.Angle, -10, 10)
	for _, times := range []float64{0, 1, -1} {
		read := must(m.Score(t.Context(), simulateWith(s, 200, times*force, 3)))[Matched]
		wantWithin(t, "the mean reading", stat.Mean(read, nil)/force, times-0.15, times+0.15)
		wantWithin(t, "the scatter over that promised", stat.StdDev(read, nil)/m.Calibration.Resolution, 0.7, 1.3)
	}
}

func TestScoresIgnoreTheCamerasUnits(t *testing.T) {
	skipIfShort(t)
	inverted := func(set *shots.Set) *shots.Set {
		other := *set
		other.Shots = nil
		for _, shot := range set.Shots {
			counts := slices.Repeat([]float32{30000}, pixels)
			addScaled(counts, -9000, shot)
			other.Shots = append(other.Shots, counts)
		}
		return &other
	}
	m, trial := must(Train(t.Context(), inverted(trainingShots()), linearSettings(), nil)), usualTrial()
	must(0, m.Calibrate(t.Context(), inverted(calibrationShots()), testForce))
	pushes := []Push{{testForce, inverted(trial.Pushes[0].Set)}}
	got := must(m.Sensitivity(t.Context(), Trial{inverted(trial.Free), pushes, 38}))
	for _, want := range must(linearModel().Sensitivity(t.Context(), trial)).Detectors {
		shift := want.Responses[0].Shift
		wantWithin(t, want.Detector+"'s shift", got.of(want.Detector).Responses[0].Shift, shift-0.02, shift+0.02)
	}
}

func TestTrainingRefusesBadInput(t *testing.T) {
	s, same := linearSettings(), simulate(minTraining, 0, 1)
	_, err := Train(t.Context(), simulate(minTraining-1, 0, 1), s, nil)
	wantRefusal(t, err, "too few shots")
	same.Shots = slices.Repeat(same.Shots[:1], minTraining)
	_, err = Train(t.Context(), same, s, nil)
	wantRefusal(t, err, "repeats shot0")
	s.Detectors = []string{"pcs"}
	_, err = Train(t.Context(), same, s, nil)
	wantRefusal(t, err, `"pca"`)
}

func TestDegenerateShotsGiveFiniteScores(t *testing.T) {
	set := &shots.Set{}
	for i := range minTraining { // dark, but for one pixel that blinks
		shot := make([]float32, pixels)
		shot[0] = float32(i)
		set.Shots = append(set.Shots, shot)
	}
	m := must(Train(t.Context(), set, tinySettings(2), nil))
	for detector, scores := range must(m.Score(t.Context(), setOf(set.Shots[0], blob(9, 9, 3)))) {
		for _, q := range scores {
			wantWithin(t, detector, q, -math.MaxFloat64, math.MaxFloat64)
		}
	}
	must(0, m.save(t.TempDir()))
	_, err := m.Score(t.Context(), setOf(set.Shots[0], slices.Repeat([]float32{-1e30}, pixels)))
	wantRefusal(t, err, "shot1 are too large")
}
