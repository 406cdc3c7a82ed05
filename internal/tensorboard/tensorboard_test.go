package tensorboard

import (
	"bytes"
	"encoding/hex"
	"testing"
	"time"
)

func TestARecordIsTensorBoardsOwn(t *testing.T) {
	// From TensorBoard 2.20's RecordWriter, of Event(wall_time=1.5, step=300, summary={tag "a", simple_value 0.25}).
	want, _ := hex.DecodeString("1800000000000000a37f4b2209000000000000f83f10ac022a0a0a080a0161150000803eb4fa9511")
	var file bytes.Buffer
	w := NewWriter(&file)
	w.Scalars(time.UnixMilli(1500), 300, []string{"a"}, []float64{0.25})
	if err := w.Flush(); err != nil || !bytes.HasSuffix(file.Bytes(), want) {
		t.Errorf("the file is %x, which should end in %x; %v", file.Bytes(), want, err)
	}
}
