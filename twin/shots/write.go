package shots

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// WriteNPY writes a stack of float32 frames in NumPy's format. It calls next to fill each entry of the
// shape's first axis, so the stack is never in memory.
func WriteNPY(w io.Writer, shape []int, next func(dst []float32) error) error {
	lengths, size := "", 1
	for axis, n := range shape {
		lengths += fmt.Sprintf("%d, ", n)
		if axis > 0 {
			size *= n
		}
	}
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", strings.TrimSuffix(lengths, " "))
	header += strings.Repeat(" ", 63-(10+len(header))%64) + "\n"
	data := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))
	_, err := w.Write(append(data, header...))
	values := make([]float32, size)
	for i := 0; i < shape[0] && err == nil; i++ {
		if err = next(values); err == nil {
			data, _ = binary.Append(data[:0], binary.LittleEndian, values) // float32 always has a size
			_, err = w.Write(data)
		}
	}
	return err
}
