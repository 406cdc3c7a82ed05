package serve

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
)

// kept is a finished episode's design, which outlives the resets that clients make on their own.
type kept struct {
	env.Design
	estimate float64
}

type designRequest struct {
	Index     *int   // the last episode of this environment; if null, the best episode of all
	Path      string // where to save it, if anywhere
	Overwrite bool   // whatever is there
}

// design saves a design, and then scores it.
func (b *batch) design(ctx context.Context, body []byte) ([]byte, error) {
	var request designRequest
	if err := decode(body, &request); err != nil {
		return nil, err
	}
	chosen := b.best
	if i := request.Index; i != nil {
		if *i < 0 || *i >= len(b.slots) {
			return nil, input.Errorf("there is no environment %d among %d", *i, len(b.slots))
		}
		chosen = b.slots[*i].last
	}
	switch {
	case b.slots[0].designer == nil:
		return nil, input.Errorf("this environment's episodes build nothing to save or score")
	case chosen == nil:
		return nil, input.Errorf("no episode has ended yet")
	case request.Path != "":
		guard := output.Guard{Overwrite: request.Overwrite, Option: "overwrite=True"}
		write := func(w io.Writer) error { return chosen.Write(w, "gyrogym serve") }
		file := output.File{Path: request.Path, Kind: output.Protocol, Write: write}
		if err := guard.Write(ctx, file); err != nil {
			return nil, errors.New(err.Error()) // whyever a file is not written, the reply is replyFailed
		}
	}
	score, err := env.Score(ctx, chosen.Design)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]float64{"score": score})
}
