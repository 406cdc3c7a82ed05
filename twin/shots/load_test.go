package shots

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
)

type files = map[string][]byte

var threeFrames = Preparation{Frames: []string{"atoms", "light", "dark"}}

func TestFolderIsReadInNaturalOrderByContent(t *testing.T) {
	dir := folder(t, files{
		"shot10.png": flat(10), "Shot2.dat": flat(2), "shot003": flat(3, 4),
		"shot1.txt": bytes.Repeat([]byte("1 1 1 1 1 1 1 1\n"), 8),
		".DS_Store": {0}, "notes.md": []byte("Tuesday's run"), SimulatedMarker: []byte("seed = 1"),
	})
	set := must(Load(t.Context(), dir, Preparation{}))
	want := []string{"shot1.txt", "Shot2.dat", "shot003[0]", "shot003[1]", "shot10.png"}
	if !slices.Equal(set.Names, want) {
		t.Errorf("names %v, want %v", set.Names, want)
	}
	for i, want := range []float32{1, 2, 3, 4, 10} {
		if set.Shots[i][Pixels-1] != want {
			t.Errorf("shot %d holds %g, want %g", i, set.Shots[i][Pixels-1], want)
		}
	}
	if !set.Simulated || !slices.Equal(set.Ignored, []string{filepath.Join(dir, "notes.md")}) {
		t.Errorf("simulated %v, ignored %v", set.Simulated, set.Ignored)
	}
	summary := must(Inspect(t.Context(), dir))
	summary.Ignored = nil
	wantSummary := Summary{Frames: 5, Rows: 8, Cols: 8, Min: 1, Max: 10, Sum: 20 * 64, FirstPixel: 1}
	if !reflect.DeepEqual(summary, wantSummary) {
		t.Errorf("summary %+v, want %+v", summary, wantSummary)
	}
}

func TestEveryLayoutOfFramesGivesTheOpticalDensity(t *testing.T) {
	// The two shots pass a half and a quarter of the light.
	for name, layout := range map[string]files{
		"one stack":     {"all": flat(600, 1100, 100, 350, 1100, 100)},
		"a file a shot": {"1": flat(600, 1100, 100), "2": flat(350, 1100, 100)},
		"a file a frame": {
			"1": flat(600), "2": flat(1100), "3": flat(100), "4": flat(350), "5": flat(1100), "6": flat(100),
		},
		"named files": {
			"1_atoms": flat(600), "1_light": flat(1100), "1_dark": flat(100),
			"2_atoms": flat(350), "2_light": flat(1100), "2_dark": flat(100),
		},
		"named stacks": {"Atoms.npy": flat(600, 350), "NoAtoms.npy": flat(1100, 1100), "Dark.npy": flat(100, 100)},
		"names that differ in more than the role": {
			"0_with_atoms": flat(600), "0_without_atoms": flat(1100), "0_dark": flat(100),
			"1_with_atoms": flat(350), "1_without_atoms": flat(1100), "1_dark": flat(100),
		},
		"a running counter": {
			"img0000_atoms": flat(600), "img0001_light": flat(1100), "img0002_dark": flat(100),
			"img0003_atoms": flat(350), "img0004_light": flat(1100), "img0005_dark": flat(100),
		},
		"a counter after the role": {
			"atoms8": flat(600), "probe9": flat(1100), "dark10": flat(100),
			"atoms11": flat(350), "probe12": flat(1100), "dark13": flat(100),
		},
		"an array without a known name": {
			"atoms.npz": npzFile(files{
				"atoms": flat(600, 350), "background": flat(1100, 1100), "dark": flat(100, 100),
			}),
		},
		"an array to spare": {
			"run": npzFile(files{
				"atoms": flat(600, 350), "light": flat(1100, 1100), "dark": flat(100, 100), "od": flat(1, 2),
			}),
		},
		"named arrays": {
			"run.npz": npzFile(files{"atoms": flat(600, 350), "light": flat(1100, 1100), "dark": flat(100, 100)}),
		},
	} {
		set, err := Load(t.Context(), folder(t, layout), threeFrames)
		if err != nil || len(set.Shots) != 2 || set.Shots[0][9] != math.Ln2 || set.Shots[1][9] != 2*math.Ln2 {
			t.Errorf("%s: %v", name, err)
		}
	}
	dir := folder(t, files{"a": flat(1000, 500)})
	set := must(Load(t.Context(), dir, Preparation{Frames: []string{"light", "atoms"}}))
	if set.Shots[0][0] != math.Ln2 {
		t.Errorf("without a dark frame: %g", set.Shots[0][0])
	}
}

func TestTheUsersWordsNameTheFrames(t *testing.T) {
	byKind := files{"atoms_0000": flat(500), "atoms_0001": flat(250), "ref_0000": flat(1000), "ref_0001": flat(1000)}
	for frames, layout := range map[string]files{
		"atoms,light": byKind,
		"atoms,ref":   byKind,
		"ref,atoms":   byKind,
		"b,a":         {"a_data.bmp": flat(1000, 1000), "b_data.bmp": flat(500, 250)},
		"pwa,pwoa,bg": {"run": npzFile(files{"PWA": flat(600, 350), "PWOA": flat(1100, 1100), "BG": flat(100, 100)})},

		"with,without,dark": {"with_atoms": flat(600, 350), "without_atoms": flat(1100, 1100), "dark": flat(100, 100)},
	} {
		set, err := Load(t.Context(), folder(t, layout), Preparation{Frames: strings.Split(frames, ",")})
		if err != nil || len(set.Shots) != 2 || set.Shots[0][9] != math.Ln2 || set.Shots[1][9] != 2*math.Ln2 {
			t.Errorf("%s: %v", frames, err)
		}
	}
}

func TestLoadingStops(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	dir := folder(t, files{"a": flat(1)})
	for _, path := range []string{dir, filepath.Join(dir, "a")} {
		if _, err := Load(ctx, path, Preparation{}); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}

func TestBadShotsAreNamed(t *testing.T) {
	other := npyFile("|u1", "False", "9, 8", make([]byte, 72))
	for name, c := range map[string]struct {
		files files
		with  Preparation
		want  []string
	}{
		"several faults": {
			files{
				"1.npy": flat(1), "2.npy": flat(1)[:200], "3.npy": other,
				"4.npy": flat(1, math.NaN(), math.Inf(1)), "5.npy": nil,
			},
			Preparation{},
			[]string{
				"2.npy: the file is cut off", "3.npy: its size is 9 rows by 8",
				"4.npy[1]: it holds NaN", "4.npy[2]: it holds +Inf", "5.npy: the file is empty",
			},
		},
		"a damaged shot like the others": {files{"1.raw": flat(1), "2.raw": {0x93}}, Preparation{}, []string{"2.raw"}},
		"a blank FITS pixel": {
			files{"a": fitsUnit("SIMPLE=T BITPIX=8 NAXIS=2 NAXIS1=8 NAXIS2=8 BLANK=9", ramp[uint8](64, 0, 1))},
			Preparation{}, []string{"NaN at row 1, column 1"},
		},
		"not the model's size": {
			files{"a": other}, Preparation{Rows: 8, Cols: 8}, []string{"training shots is 8 by 8"},
		},
		"a frame short": {
			files{"a": flat(6, 11, 1, 6)}, threeFrames, []string{"a: the last shot has 1 of its 3"},
		},
		"a named frame short": {
			files{"atoms1": flat(6), "light1": flat(9), "dark1": flat(1), "atoms2": flat(6), "dark2": flat(1)},
			threeFrames, []string{"no light frame"},
		},
		"frames out of order": {files{"a": flat(6, 1, 11)}, threeFrames, []string{"order of the frames"}},
		"frames as shots":     {files{"atoms1": flat(6), "light1": flat(9)}, Preparation{}, []string{"--frames"}},
		"a misspelt frame": {
			files{"a": flat(1)}, Preparation{Frames: []string{"atom", "light"}}, []string{"each of atom,light"},
		},
		"a dark frame alone": {
			files{"a": flat(1)}, Preparation{Frames: []string{"atoms", "dark"}}, []string{"once each"},
		},
		"light for atoms": {files{"a": flat(11, 8, 1)}, threeFrames, []string{"a[0], the atoms frame is brighter"}},
		"a counted frame short": {
			files{"1_atoms": flat(6), "2_light": flat(9), "4_atoms": flat(6), "5_light": flat(9), "6_dark": flat(1)},
			threeFrames, []string{"2_light: this shot has no dark frame"},
		},
		"a region outside": {files{"a": flat(1)}, Preparation{Region: Region{1, 0, 8, 8}}, []string{"outside"}},
		"a colour axis": {
			files{"a": npyFile("|u1", "False", "8, 8, 3", make([]byte, 192))}, Preparation{}, []string{"last two axes"},
		},
		"nothing": {files{"notes.md": []byte("none")}, Preparation{}, []string{"holds no"}},
	} {
		_, err := Load(t.Context(), folder(t, c.files), c.with)
		for _, want := range c.want {
			if !input.Is(err) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
}

func TestCropTakesColumnsThenRows(t *testing.T) {
	values := ramp(100*200, 0.0, 1)
	values[0] = math.NaN() // outside the region
	dir := folder(t, files{"a": npyFile("<f8", "False", "100, 200", pack(little, values))})
	set := must(Load(t.Context(), dir, Preparation{Region: must(ParseRegion("30, 5,128,64"))}))
	if got := set.Shots[0]; got[0] != 1030.5 || got[Pixels-1] != 68*200+156.5 {
		t.Errorf("the corners are %g and %g", got[0], got[Pixels-1])
	}
	for _, text := range []string{"", "1,2,30", "-1,0,9,9", "0,0,0,0", "0,0,9,x", "0,0,9,99999999999999999999"} {
		if _, err := ParseRegion(text); !input.Is(err) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestResamplingKeepsTheMeanAndTheRange(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(minSide, 200)
		region := Region{Width: length.Draw(t, "cols"), Height: length.Draw(t, "rows")}
		p, f := &resampler{across: overlaps(region.Width), down: overlaps(region.Height)}, &frame{}
		f.resize(region.Height, region.Width)
		for i := range f.pix {
			f.pix[i] = float64(i * i % 101)
		}
		shot := p.resample(Image{Region: region, Values: f.pix})
		got, want := stat.Mean(p.sum[:], nil), stat.Mean(f.pix, nil)
		if math.Abs(got-want) > 1e-9 || slices.Max(shot) > 100 || slices.Min(shot) < 0 {
			t.Fatalf("mean %g, want %g; range %g to %g", got, want, slices.Min(shot), slices.Max(shot))
		}
	})
}

func TestNaturalOrderFollowsTheNumbers(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		a, step := rapid.Uint32().Draw(t, "a"), rapid.Uint32Min(1).Draw(t, "step")
		first := fmt.Sprintf("run7_shot%0*d.png", rapid.IntRange(0, 12).Draw(t, "width"), a)
		second := fmt.Sprintf("run7_shot%d.png", uint64(a)+uint64(step))
		if compareNatural(first, second) >= 0 || compareNatural(second, first) <= 0 {
			t.Fatalf("%s is not before %s", first, second)
		}
	})
}

func written(shape ...int) []byte {
	var out bytes.Buffer
	must(0, WriteNPY(&out, shape, func(dst []float32) error {
		copy(dst, ramp[float32](len(dst), 0, 1))
		return nil
	}))
	return out.Bytes()
}

func TestWrittenStacksAreAlignedAndReadBack(t *testing.T) {
	file := written(2, 2, 3)
	_, _, got, err := decodeAll(file)
	if err != nil || len(file) != 128+48 || !slices.Equal(got, slices.Repeat(ramp(6, 0.0, 1), 2)) {
		t.Errorf("%d bytes: %v, %v", len(file), got, err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, shape := range [][]int{{360, 64, 64}, {3600, 64, 64}, {36, 500, 700}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			file := written(shape...)
			dir := folder(b, files{"stack": file})
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				must(Load(b.Context(), dir, Preparation{}))
			}
		})
	}
}

func TestASurveyHasTheSummaryOfEveryFrame(t *testing.T) {
	for name, layout := range map[string]files{
		"in turn":       {"1": flat(1100, 600), "2": flat(1000, 350), "notes.md": []byte("Tuesday's run")},
		"by name":       {"a_light": flat(1100, 1000), "b_atoms": flat(600, 350)},
		"a spare file":  {"atoms": flat(600, 350), "preview": flat(7, 8), "light": flat(1100, 1000)},
		"a spare array": {"run": npzFile(files{"atoms": flat(600), "preview": flat(7), "light": flat(1100)})},
	} {
		dir, p := folder(t, layout), Preparation{Frames: []string{"light", "atoms"}}
		got, want := must(NewSurvey(t.Context(), dir, p)).Summary, must(Inspect(t.Context(), dir))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, want %+v", name, got, want)
		}
	}
}

func TestASurveyReadsEachFrameOnce(t *testing.T) {
	const count = 10
	reads, usual := 0, formats[0].open
	t.Cleanup(func() { formats[0].open = usual })
	formats[0].open = func(name string, _ *io.SectionReader) ([]stack, error) {
		return []stack{{name, count, func(_ int, f *frame) error {
			reads++
			f.resize(minSide, minSide)
			return nil
		}}}, nil
	}
	s := must(NewSurvey(t.Context(), folder(t, files{"all.npy": flat(1)}), Preparation{}))
	if s.Frames != count || reads != count+1 { // the first is also peeked at
		t.Errorf("%d frames took %d readings", s.Frames, reads)
	}
}
