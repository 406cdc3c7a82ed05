package input

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestAFaultSurvivesWrapping(t *testing.T) {
	err := fmt.Errorf("reading: %w", Errorf("line 3: %w", io.EOF))
	if !Is(err) || !errors.Is(err, io.EOF) || Is(io.EOF) || Is(nil) {
		t.Errorf("Is(%v) = %v", err, Is(err))
	}
}

func TestUnknownSuggestsTheNearest(t *testing.T) {
	got := Unknown("environment", "gyrolab", []string{"Gyro-v0", "GyroLab-v0", "CartPole-v1"}).Error()
	if want := `unknown environment "gyrolab": did you mean "GyroLab-v0"?`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
