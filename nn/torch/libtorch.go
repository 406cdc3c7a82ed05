//go:build torch

package torch

// // gotch compiles these, and has no Go for them.
// #include <stdint.h>
// void at_manual_seed(int64_t);
// void at_set_num_threads(int);
// int at_get_num_threads(void);
import "C"

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"github.com/sugarme/gotch"
	lib "github.com/sugarme/gotch/libtch"
	"github.com/sugarme/gotch/ts"

	"github.com/gyrogym/gyrogym/internal/input"
)

// A handle is a tensor of gotch's lowest layer, which must be freed. A ts.Tensor costs 100 KB of Go's heap,
// and each operation on one leaks a little, so only users' own modules see those.
type handle = lib.Ctensor

var float = gotch.Float.CKind()

func init() {
	// One thread gives the same bits on any number of cores, and leaves the others to parallel runs.
	if os.Getenv("OMP_NUM_THREADS") == "" {
		C.at_set_num_threads(1)
	}
}

// enter keeps the goroutine on its thread, to which libtorch's errors and modes belong, until the result is called.
func enter() (leave func()) {
	runtime.LockOSThread()
	C.at_get_num_threads() // passes the thread count on to a thread that is new to libtorch
	return runtime.UnlockOSThread
}

func resetSeed() { C.at_manual_seed(0) }

// check panics if the last call failed. Sizes have been checked by then, so it is a fault of the program or the device.
func check() {
	if err := ts.TorchErr(); err != nil {
		panic(err)
	}
}

func parseDevice(name string) (gotch.Device, error) {
	kind, number, numbered := strings.Cut(strings.ToLower(name), ":")
	index, err := strconv.ParseUint(number, 10, 16)
	switch {
	case kind == "cpu" && !numbered:
		return gotch.CPU, nil
	case kind != "cuda" || numbered && err != nil:
		return gotch.CPU, input.Errorf("the device %q is not cpu, cuda or cuda:N", name)
	case int64(index) >= gotch.CUDA.DeviceCount():
		return gotch.CPU, input.Errorf("there is no device %q: this libtorch sees %d CUDA devices",
			name, gotch.CUDA.DeviceCount())
	}
	return gotch.CudaBuilder(uint(index)), nil
}

func shapeOf(h handle) []int64 {
	shape := make([]int64, lib.AtDim(h))
	lib.AtShape(h, unsafe.Pointer(unsafe.SliceData(shape)))
	return shape
}

// download copies the first len(dst) numbers of a tensor on any device.
func download(dst []float32, h handle) {
	lib.AtCopyData(h, unsafe.Pointer(&dst[0]), uint(len(dst)), 4)
	check()
}

// A scope owns tensors until it is freed.
type scope struct {
	device  gotch.Device
	handles []handle
}

func (s *scope) own(h handle) handle {
	check()
	s.handles = append(s.handles, h)
	return h
}

// do runs an operation that has one result.
func (s *scope) do(operation func(result *handle)) handle {
	var h handle
	operation(&h)
	return s.own(h)
}

// upload returns a copy of values on the device.
func (s *scope) upload(values []float32, shape ...int64) handle {
	h := s.own(lib.AtTensorOfData(unsafe.Pointer(&values[0]), shape, uint(len(shape)), 4, int(float)))
	if !s.device.IsCuda() {
		return h
	}
	return s.do(func(y *handle) { lib.AtgTo(y, h, s.device.CInt()) })
}

// track makes autograd follow a tensor.
func (s *scope) track(h handle) handle {
	return s.do(func(y *handle) { lib.AtgSetRequiresGrad(y, h, 1) })
}

func (s *scope) free() {
	for _, h := range s.handles {
		lib.AtFree(h)
	}
	s.handles = s.handles[:0]
}
