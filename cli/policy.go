package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/gyrogym/gyrogym/train"
)

// A policyResult is what a run's saved policy achieves without exploring.
type policyResult struct {
	MeanReturn number `json:"mean_return"`
	// Score is the converged score of the policy's design, or else the mean return.
	Score   number `json:"policy_score"`
	designs bool
}

// savedPolicy runs the policy in a run folder. It returns nil if the run has saved none.
func savedPolicy(con *console, dir string) (*policyResult, error) {
	result, err := train.JudgeSaved(dir, con.warn)
	if errors.Is(err, train.ErrNoPolicy) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	score, err := scoreOf(result.Final)
	return &policyResult{number(result.MeanReturn), score, result.Final.Design != nil}, err
}

func (p *policyResult) print(w io.Writer) {
	fmt.Fprintf(w, "The saved policy, without exploration: mean return %v", p.MeanReturn)
	if p.designs {
		fmt.Fprintf(w, ", converged score %v", p.Score)
	}
	fmt.Fprintln(w)
}
