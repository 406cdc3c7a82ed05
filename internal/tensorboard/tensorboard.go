// Package tensorboard writes scalars as TensorBoard reads them: TFRecords of Event messages.
package tensorboard

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// FilePrefix starts the name of an event file.
const FilePrefix = "events.out.tfevents."

// Field numbers in TensorFlow's event.proto and summary.proto.
const (
	eventWallTime    = 1
	eventStep        = 2
	eventFileVersion = 3
	eventSummary     = 5
	eventSessionLog  = 7
	sessionStatus    = 1
	summaryValue     = 1
	valueTag         = 1
	valueSimple      = 2
)

// A Writer buffers events, and keeps its first error for Flush.
type Writer struct {
	out                           *bufio.Writer
	value, summary, event, record []byte
}

// NewWriter starts an event file.
func NewWriter(w io.Writer) *Writer {
	writer := &Writer{out: bufio.NewWriterSize(w, 64<<10)}
	writer.write(time.Now(), 0, eventFileVersion, []byte("brain.Event:2"))
	return writer
}

// Scalars adds a point to the series of each tag.
func (w *Writer) Scalars(at time.Time, step int, tags []string, values []float64) {
	w.summary = w.summary[:0]
	for i, tag := range tags {
		w.value = protowire.AppendString(protowire.AppendTag(w.value[:0], valueTag, protowire.BytesType), tag)
		w.value = protowire.AppendTag(w.value, valueSimple, protowire.Fixed32Type)
		w.value = protowire.AppendFixed32(w.value, math.Float32bits(float32(values[i])))
		w.summary = protowire.AppendBytes(protowire.AppendTag(w.summary, summaryValue, protowire.BytesType), w.value)
	}
	w.write(at, step, eventSummary, w.summary)
}

// Restart makes readers drop the points that earlier files have from this step on.
func (w *Writer) Restart(at time.Time, step int) {
	const start = 1 // SessionLog.START
	log := protowire.AppendVarint(protowire.AppendTag(nil, sessionStatus, protowire.VarintType), start)
	for range 2 { // TensorBoard takes a run's first for no restart
		w.write(at, step, eventSessionLog, log)
	}
}

// Flush writes what is buffered, and returns the first error so far.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) write(at time.Time, step int, field protowire.Number, content []byte) {
	event := protowire.AppendTag(w.event[:0], eventWallTime, protowire.Fixed64Type)
	event = protowire.AppendFixed64(event, math.Float64bits(float64(at.UnixMicro())/1e6))
	event = protowire.AppendVarint(protowire.AppendTag(event, eventStep, protowire.VarintType), uint64(step))
	event = protowire.AppendBytes(protowire.AppendTag(event, field, protowire.BytesType), content)

	record := binary.LittleEndian.AppendUint64(w.record[:0], uint64(len(event)))
	record = binary.LittleEndian.AppendUint32(record, checksum(record))
	record = binary.LittleEndian.AppendUint32(append(record, event...), checksum(event))
	w.event, w.record = event, record
	_, _ = w.out.Write(record) // Flush reports it
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum is TFRecord's masked CRC-32C.
func checksum(data []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(data, castagnoli), -15) + 0xa282ead8
}
