package twin

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/twin/shots"
)

const formatVersion = 1

// The files of a model's folder. The last two are there only until the training ends.
const (
	modelFile      = "model.json"
	networksFile   = "gan.safetensors"
	jobFile        = "training.json"
	checkpointFile = "checkpoint"
)

// A job is what an unfinished training was started with.
type job struct {
	Format      int               `json:"format"`
	Path        string            `json:"path"`
	Digest      uint64            `json:"digest"` // of all the shots, in order
	Preparation shots.Preparation `json:"preparation"`
	Settings    Settings          `json:"settings"`
}

func digestAll(set *shots.Set) (all uint64) {
	for _, d := range digests(set.Shots) {
		all = all*1099511628211 + d
	}
	return all
}

// TrainInto trains a model, and saves it in a folder that holds none. If it is interrupted, [Resume] goes on.
func TrainInto(ctx context.Context, dir string, set *shots.Set, s Settings, progress report.Progress) (*Model, error) {
	s, err := s.checked(set)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(set.Path)
	if err != nil {
		return nil, err
	}
	return locked(output.Model.Lock, dir, func() (*Model, error) {
		begun := job{formatVersion, path, digestAll(set), set.Preparation, s}
		if err := writeJSON(filepath.Join(dir, jobFile), begun); err != nil {
			return nil, err
		}
		m, err := finish(ctx, dir, set, s, progress)
		if err != nil && ctx.Err() == nil && folder.Holds(dir, checkpointFile, networksFile) == "" {
			err = errors.Join(err, os.Remove(filepath.Join(dir, jobFile))) // there is nothing to resume
		}
		return m, err
	})
}

// Resume finishes the training in a folder, with the result that an unbroken one would have had. The shots are
// read from where they were, unless a path is given. If the training has finished, it returns the model.
func Resume(ctx context.Context, dir, path string, progress report.Progress) (*Model, error) {
	if !Unfinished(dir) {
		return finished(ctx, dir, path)
	}
	return locked(folder.Lock, dir, func() (*Model, error) {
		var j job
		if err := readVersioned(filepath.Join(dir, jobFile), &j); err != nil {
			return nil, err
		}
		set, err := shots.Load(ctx, cmp.Or(path, j.Path), j.Preparation)
		if err != nil {
			return nil, err
		}
		if digestAll(set) != j.Digest {
			return nil, input.Errorf("%s: these are not the shots that the training in %s began with", set.Path, dir)
		}
		return finish(ctx, dir, set, j.Settings, progress)
	})
}

// finished opens a model, which must be that of the shots, if a path is given.
func finished(ctx context.Context, dir, path string) (*Model, error) {
	m, err := Open(dir)
	if err != nil || path == "" {
		return m, err
	}
	set, err := shots.Load(ctx, path, m.Preparation)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(digests(set.Shots), m.TrainedOn) {
		return nil, input.Errorf("%s: the training in %s has finished, and these are not its shots", path, dir)
	}
	return m, nil
}

// Unfinished reports whether a folder holds a training that [Resume] can go on with.
func Unfinished(dir string) bool { return folder.Holds(dir, modelFile, jobFile) == jobFile }

func finish(ctx context.Context, dir string, set *shots.Set, s Settings, progress report.Progress) (*Model, error) {
	m, err := train(ctx, set, s, filepath.Join(dir, checkpointFile), progress)
	if err == nil {
		err = m.save(dir)
	}
	if err != nil {
		return nil, err
	}
	return m, errors.Join(os.RemoveAll(filepath.Join(dir, checkpointFile)), os.Remove(filepath.Join(dir, jobFile)))
}

// Update opens the model in a folder, and saves what change makes of it, unless that fails.
func Update(dir string, change func(*Model) error) (*Model, error) {
	if err := checkHoldsModel(dir); err != nil {
		return nil, err
	}
	return locked(folder.Lock, dir, func() (*Model, error) {
		m, err := Open(dir)
		if err == nil {
			err = change(m)
		}
		if err != nil {
			return nil, err
		}
		return m, writeJSON(filepath.Join(dir, modelFile), m.state)
	})
}

func locked(lock func(dir string) (func() error, error), dir string, work func() (*Model, error)) (*Model, error) {
	unlock, err := lock(dir)
	if err != nil {
		return nil, err
	}
	m, err := work()
	return m, errors.Join(err, unlock())
}

func (m *Model) save(dir string) error {
	if m.nets != nil {
		save := func(w io.Writer) error { return nn.Save(w, m.nets.parts()) }
		if err := atomicfile.Write(filepath.Join(dir, networksFile), save); err != nil {
			return err
		}
	}
	return writeJSON(filepath.Join(dir, modelFile), m.state)
}

func checkHoldsModel(dir string) error {
	switch folder.Holds(dir, modelFile, jobFile) {
	case jobFile:
		return input.Errorf("the training in %s has not finished: go on with `gyrogym twin train --resume`", dir)
	case "":
		return input.Errorf("%s is not the folder of a twin model: it has no %s", dir, modelFile)
	}
	return nil
}

// Open reads the model in a folder. Its networks run on the native back end, whichever trained them.
func Open(dir string) (*Model, error) {
	if err := checkHoldsModel(dir); err != nil {
		return nil, err
	}
	m, path := &Model{}, filepath.Join(dir, modelFile)
	if err := readVersioned(path, &m.state); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, input.Errorf("%s is damaged: %w", path, err)
	}
	if !m.Settings.has(GAN) {
		return m, nil
	}
	s := m.Settings
	s.Backend, s.Device = nn.DefaultSettings.Backend, nn.DefaultSettings.Device
	var err error
	if m.nets, err = newNetworks(s, s.stream(weightStream)); err != nil {
		return nil, err
	}
	return m, readFile(filepath.Join(dir, networksFile), func(r io.Reader) error { return nn.Load(r, m.nets.parts()) })
}

// check keeps a file that was edited or damaged from making the model index out of range, or loop for long.
func (s *state) check() error {
	if err := settings.Check(s.Settings, ""); err != nil {
		return err
	}
	t := s.Linear
	if t == nil || len(t.Components) != len(t.Variances) || len(t.Components) > maxComponents ||
		s.Settings.has(GAN) && (s.GAN == nil || s.Training.GAN == nil) || (s.Filter == nil) != (s.Calibration == nil) {
		return errors.New("a part is missing")
	}
	images := append([][]float32{t.Mean, t.Noise}, t.Components...)
	if s.Focus.Weights != nil {
		images = append(images, s.Focus.Weights)
	}
	if s.Filter != nil {
		images = append(images, s.Filter.Template)
	}
	if slices.ContainsFunc(images, func(image []float32) bool { return len(image) != pixels }) {
		return fmt.Errorf("an image does not have %d pixels", pixels)
	}
	within := func(x float64) bool { return x >= -side && x <= 2*side }
	if slices.Min(t.Noise) <= 0 || s.Cloud.Height == 0 || s.Cloud.Width <= 0 || s.Focus.Blur < 0 ||
		!within(s.Cloud.Width) || !within(s.Focus.Blur) ||
		slices.ContainsFunc(s.Cloud.Peaks, func(p peak) bool { return !within(p.X) || !within(p.Y) }) {
		return errors.New("a constant is out of range")
	}
	return nil
}

func writeJSON(path string, value any) error {
	return atomicfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

func readVersioned(path string, into any) error {
	return readFile(path, func(r io.Reader) error {
		var data bytes.Buffer
		var head struct {
			Format int `json:"format"`
		}
		if err := json.NewDecoder(io.TeeReader(io.LimitReader(r, 64<<20), &data)).Decode(&head); err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
		if head.Format < 1 || head.Format > formatVersion {
			return fmt.Errorf("its format is %d, and this release reads 1 to %d", head.Format, formatVersion)
		}
		return json.Unmarshal(data.Bytes(), into)
	})
}

// readFile blames the file for whatever goes wrong.
func readFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return input.Errorf("%w", err)
	}
	defer func() { _ = file.Close() }() // it was only read
	if err := read(bufio.NewReader(file)); err != nil {
		return input.Errorf("%s: %w", path, err)
	}
	return nil
}
