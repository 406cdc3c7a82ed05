package nn

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Parts names what is saved together. A tensor's name in the file is its part's, a dot, and its own, as in the
// state_dict of a torch.nn.ModuleDict. A part named "" adds no prefix.
type Parts map[string]Part

const (
	versionKey, version = "gyrogym", "1"
	maxHeader           = 1 << 24
)

func join(prefix, name string) string { return strings.Trim(prefix+"."+name, ".") }

func (p Parts) views() map[string]view {
	views := map[string]view{}
	for prefix, part := range p {
		for _, t := range part.tensors() {
			views[join(prefix, t.Name)] = view{t}
		}
	}
	return views
}

// Save writes the parts as one safetensors file, with PyTorch's names and layout.
func Save(w io.Writer, parts Parts) error {
	return safetensors.SerializeToWriter(parts.views(), map[string]string{"format": "pt", versionKey: version}, w)
}

// Load sets the parts from a safetensors file, which may come from either back end or from PyTorch, and may
// hold other parts too. It reads no further than the file's end, and changes nothing if it fails.
func Load(r io.Reader, parts Parts) error {
	views := parts.views()
	var expected uint64
	for _, v := range views {
		expected += v.DataLen()
	}
	file, err := read(r, expected)
	if err != nil {
		return input.Errorf("the weights are not a whole safetensors file: %w", err)
	}
	names := slices.Sorted(maps.Keys(views))
	for _, name := range names {
		if err := views[name].fits(file, name); err != nil {
			return input.Errorf("the tensor %q %w", name, err)
		}
	}
	for _, name := range slices.Sorted(slices.Values(file.Names())) {
		if _, used := views[name]; !used && parts.claim(name) && !strings.HasSuffix(name, "num_batches_tracked") {
			return input.Errorf("the tensor %q has no place in this network", name)
		}
	}
	for _, name := range names {
		stored, _ := file.Tensor(name)
		views[name].set(decode(stored))
	}
	return nil
}

// claim reports whether a name lies within one of the parts.
func (p Parts) claim(name string) bool {
	for prefix := range p {
		if prefix == "" || strings.HasPrefix(name, prefix+".") {
			return true
		}
	}
	return false
}

// read takes one file from a stream. Beyond the expected bytes, its memory follows those that come, not those
// that the header promises.
func read(r io.Reader, expected uint64) (file safetensors.SafeTensors, err error) {
	var buffer bytes.Buffer
	more := func(n uint64) error {
		_, err := io.CopyN(&buffer, r, int64(min(n, math.MaxInt64)))
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	if err := more(8); err != nil {
		return file, err
	}
	length := binary.LittleEndian.Uint64(buffer.Bytes())
	if length > maxHeader {
		return file, errors.New("it has no header")
	}
	if err := more(length); err != nil {
		return file, err
	}
	var header safetensors.Metadata
	if err := json.Unmarshal(buffer.Bytes()[8:], &header); err != nil {
		return file, err
	}
	if v, ok := header.Metadata()[versionKey]; ok && v != version {
		return file, fmt.Errorf("version %q needs a later release", v)
	}
	var end uint64
	for _, t := range header.Tensors() {
		end = max(end, t.DataOffsets[1])
	}
	buffer.Grow(int(min(end, expected)) + bytes.MinRead)
	if err := more(end); err != nil {
		return file, err
	}
	return safetensors.Deserialize(buffer.Bytes())
}

// A view is a tensor as package safetensors sees it.
type view struct{ *Tensor }

func (view) DType() safetensors.DType { return safetensors.F32 }
func (v view) DataLen() uint64        { return 4 * uint64(v.size()) }

func (v view) Shape() []uint64 {
	shape := make([]uint64, len(v.Tensor.Shape))
	for i, n := range v.Tensor.Shape {
		shape[i] = uint64(n)
	}
	return shape
}

func (v view) Data() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, v.get()) // a []float32 cannot fail
	return data
}

func decode(stored safetensors.TensorView) []float32 {
	values := make([]float32, stored.DataLen()/4)
	_, _ = binary.Decode(stored.Data(), binary.LittleEndian, values) // the data is long enough
	return values
}

// fits says what is wrong with the file's tensor of that name.
func (v view) fits(file safetensors.SafeTensors, name string) error {
	stored, ok := file.Tensor(name)
	switch {
	case !ok:
		return errors.New("is missing")
	case stored.DType() != v.DType():
		return fmt.Errorf("is %v, not %v", stored.DType(), v.DType())
	case !slices.Equal(stored.Shape(), v.Shape()):
		return fmt.Errorf("has the shape %v, not %v", stored.Shape(), v.Shape())
	case slices.ContainsFunc(decode(stored), func(x float32) bool { return math.IsNaN(float64(x)) }):
		return errors.New("holds NaN")
	}
	return nil
}
