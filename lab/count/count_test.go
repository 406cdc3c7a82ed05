package count

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/twin/shots"
)

func smallScene() scene {
	s := usualScene()
	s.rows, s.zero, s.step, s.smooth = 48, 83.3+23.6i, 22.5+1.1i, true
	return s
}

func TestBadShotsAreNamedAndLeftOut(t *testing.T) {
	s, rng := smallScene(), rand.New(rand.NewPCG(5, 5))
	images, _ := s.shoot(1, 12)
	images[0] = s.image(rng, nil)
	images[4] = images[2]
	for row := range 4 { // a speck of dust
		floats.AddConst(0.5, images[6].Values[(20+row)*s.cols+40:][:4])
	}
	wide := s
	wide.widthX, wide.widthY = 6, 6
	images[9] = wide.image(rng, draw(rng))
	r := mustCount(t, Images(images...), s.settings())
	var got []string
	for _, flaw := range r.LeftOut {
		got = append(got, flaw.String())
	}
	want := []string{
		"the shot 0 has no atoms", "the shot 4 repeats 2",
		"the shot 6 does not fit the orders", "the shot 9 does not fit the orders",
	}
	if !slices.Equal(got, want) || len(r.Shots) != 8 || r.Shots[3].Index != 5 {
		t.Errorf("left out %q, and counted %d", got, len(r.Shots))
	}
}

func TestTheCentresAreRefinedFromFarOrders(t *testing.T) {
	s := smallScene()
	s.wander = 0
	image := s.image(rand.New(rand.NewPCG(1, 1)), []float64{0, 12000, 0, 8000, 0, 0, 20000})
	rough := Settings{Zero: pointAt(s.zero - 3 + 2i), First: pointAt(s.zero + s.step), Atoms: 4e4}
	r := mustCount(t, Images(image), rough)
	if cmplx.Abs(r.Zero.place()-s.zero) > 0.2 || cmplx.Abs(r.First.place()-s.zero-s.step) > 0.2 {
		t.Errorf("order 0 is at %v, and +1 at %v", r.Zero, r.First)
	}
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "order 3 is the last in the picture, and holds 50%") {
		t.Error(r.Warnings)
	}
}

func TestOneShotIsCountedInAnyUnitAndWithoutNoise(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"noisy":           func(*scene) {},
		"without noise":   func(s *scene) { s.noise, s.fringes, s.thermal = 0, 0, 0 },
		"in another unit": func(s *scene) { s.perAtom, s.noise = 3, 10 },
		"faint":           func(s *scene) { s.perAtom = 0.0002 },
	} {
		t.Run(name, func(t *testing.T) {
			s := smallScene()
			change(&s)
			images, truth := s.shoot(2, 1)
			before, rough := slices.Clone(images[0].Values), s.settings()
			rough.Atoms = meanAtoms(truth)
			shot := mustCount(t, Images(images...), rough).Shots[0]
			for i, want := range truth[0] {
				if math.Abs(shot.Count[i]-want) > 3.5*shot.Sigma[i]+5 || shot.Sigma[i] > 40*s.noise/s.perAtom+20 {
					t.Errorf("counted %.0f ± %.0f for %.0f", shot.Count[i], shot.Sigma[i], want)
				}
			}
			if !slices.Equal(before, images[0].Values) {
				t.Error("the image was changed")
			}
		})
	}
}

func TestAKnownSaturationIsKeptAndCountingRepeats(t *testing.T) {
	s := smallScene()
	images, _ := s.shoot(1, 3)
	settings := s.settings()
	settings.Saturation = 2.5
	r, again := mustCount(t, Images(images...), settings), mustCount(t, Images(images...), settings)
	if math.Abs(r.Unabsorbed-math.Exp(-2.5)) > 1e-6 || !reflect.DeepEqual(r, again) {
		t.Errorf("%g of the light is unabsorbed, or a second count differs", r.Unabsorbed)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	s := smallScene()
	good, _ := s.shoot(1, 1)
	blank, holed := s.image(rand.New(rand.NewPCG(1, 1)), nil), good[0]
	holed.Values = slices.Repeat([]float64{math.NaN()}, len(holed.Values))
	for want, c := range map[string]struct {
		images []shots.Image
		change func(*Settings)
	}{
		"from 1 to 100000 images": {},
		"image 1 has 0 values":    {images: []shots.Image{good[0], {Region: good[0].Region}}},
		"not finite":              {images: []shots.Image{holed}},
		"no atoms near":           {images: []shots.Image{blank}},
		"must lie in the":         {good, func(s *Settings) { s.Zero, s.First = Point{0, 500}, Point{20, 500} }},
		"at least 4 pixels":       {good, func(s *Settings) { s.First = s.Zero }},
		"must lie within":         {good, func(s *Settings) { s.Zero[0] = math.NaN() }},
		"number of atoms":         {good, func(s *Settings) { s.Atoms = 0 }},
		"from 0.6 up":             {good, func(s *Settings) { s.Saturation = -1 }},
	} {
		settings := s.settings()
		if c.change != nil {
			c.change(&settings)
		}
		_, err := Count(t.Context(), Images(c.images...), settings, nil)
		if !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Count(ctx, Images(good...), s.settings(), nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAnyPictureGivesFiniteCountsOrARefusal(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		cols, rows := rapid.IntRange(1, 24).Draw(t, "cols"), rapid.IntRange(1, 16).Draw(t, "rows")
		region := shots.Region{Width: cols, Height: rows}
		place := func(name string) Point {
			x, y := rapid.Float64Range(-2, float64(region.Width)), rapid.Float64Range(-2, float64(region.Height))
			return Point{x.Draw(t, name+" x"), y.Draw(t, name+" y")}
		}
		s := Settings{Zero: place("zero"), First: place("first"), Atoms: 1000}
		level := rapid.SampledFrom([]float64{0, 1e-9, 0.02, 1, 12, -50, 1e6, 1e30})
		height, noise, base := level.Draw(t, "height"), level.Draw(t, "noise"), level.Draw(t, "base")
		width, rng := rapid.Float64Range(0.1, 9).Draw(t, "width"), rand.New(rand.NewPCG(1, 1))
		m := shots.Image{Region: region}
		for i := range region.Width * region.Height {
			r := cmplx.Abs(complex(float64(i%region.Width), float64(i/region.Width))-s.Zero.place()) / width
			m.Values = append(m.Values, base+height*math.Exp(-r*r/2)+noise*rng.NormFloat64())
		}
		r, err := Count(context.Background(), Images(m), s, nil)
		if err != nil {
			if !input.Is(err) {
				t.Fatal(err)
			}
			return
		}
		if shot := r.Shots[0]; !(math.Abs(floats.Sum(shot.Count)-1000) < 1e-3 && floats.Sum(shot.Sigma) < math.Inf(1)) {
			t.Fatal(shot)
		}
	})
}

func TestTheDerivativesAreThoseOfTheResidual(t *testing.T) {
	s := smallScene()
	scenes["unlike halos"](&s)
	images, _ := s.shoot(1, 1)
	l, err := locate(t.Context(), Images(images...), axis{s.zero, s.step})
	if err != nil {
		t.Fatal(err)
	}
	m := newModel(l.grid(), l, 0)
	data := m.transmission(images[0], 1)
	if err := m.learn(t.Context(), [][]float32{data}, testAtoms); err != nil {
		t.Fatal(err)
	}
	if !m.hasHalos() {
		t.Fatal("the halos were not found")
	}
	m.noise.terms = [noiseTerms]float64{1e-4} // weights that no parameter changes
	f := newFitter(m)
	own := f.fit(data)
	f.predict(data, own, true)
	moved := newFitter(m)
	for i, column := range f.columns {
		p := &m.shared[max(i-len(own), 0)]
		if i < len(own) {
			p = &own[i]
		}
		size := math.Sqrt(dot(column, column))
		if size == 0 {
			continue
		}
		before := p.value
		p.value += 0.01 / size
		m.profile.set(m.shared[firstRing:])
		moved.predict(data, own, false)
		p.value = before
		floats.Sub(moved.residual.values, f.residual.values)
		if along := -dot(moved.residual, column) / size / 0.01; math.Abs(along-1) > 0.03 {
			t.Errorf("parameter %d, after %d own ones, moves the residual %.3f times as predicted", i, len(own), along)
		}
	}
}
