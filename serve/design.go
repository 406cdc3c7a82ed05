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
	Baseline  bool   // the environment's baseline, in the place of any episode
	Path      string // where to save it, if anywhere
	Overwrite bool   // whatever is there
}

// design saves a design, and then scores it.
func (b *batch) design(ctx context.Context, body []byte) ([]byte, error) {
	var request designRequest
	if err := decode(body, &request); err != nil {
		return nil, err
	}
	chosen, err := b.choose(ctx, request)
	if err != nil {
		return nil, err
	}
	if request.Path != "" {
		guard := output.Guard{Overwrite: request.Overwrite, Option: "overwrite=True"}
		write := func(w io.Writer) error { return chosen.Write(w, "gyrogym serve") }
		file := output.File{Path: request.Path, Kind: output.Protocol, Write: write}
		if err := guard.Write(ctx, file); err != nil {
			return nil, errors.New(err.Error()) // whyever a file is not written, the reply is replyFailed
		}
	}
	score, err := env.Score(ctx, chosen)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]float64{"score": score})
}

func (b *batch) choose(ctx context.Context, request designRequest) (env.Design, error) {
	chosen, first := b.best, b.Episode(0).Env
	if i := request.Index; i != nil {
		if err := b.checkIndex(*i); err != nil {
			return nil, err
		}
		chosen = b.slots[*i].last
	}
	_, designs := env.As[env.Designer](first)
	baseliner, hasBaseline := env.As[env.Baseliner](first)
	switch {
	case !designs:
		return nil, input.Errorf("this environment's episodes build nothing to save or score")
	case request.Baseline && hasBaseline:
		return baseliner.Baseline(ctx)
	case request.Baseline:
		return nil, input.Errorf("this environment has no baseline")
	case chosen == nil:
		return nil, input.Errorf("no episode has ended yet")
	}
	return chosen.Design, nil
}
