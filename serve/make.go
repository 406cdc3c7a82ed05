package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

const (
	protocolVersion = 1
	maxEnvs         = 4096
)

type makeRequest struct {
	Version  int
	Env      string
	Count    int
	Settings settings.Values
}

type makeReply struct {
	Observation space `json:"observation"`
	Action      space `json:"action"`
	MaxSteps    int   `json:"max_steps"`
}

// A space is Discrete if it has N. JSON has no infinity, so a missing bound is null.
type space struct {
	N    int        `json:"n,omitempty"`
	Low  []*float32 `json:"low,omitempty"`
	High []*float32 `json:"high,omitempty"`
}

func makeBatch(body []byte) (*batch, []byte, error) {
	request := makeRequest{Count: 1}
	if err := decode(body, &request); err != nil {
		return nil, nil, err
	}
	if request.Version != protocolVersion {
		return nil, nil, input.Errorf("the client speaks version %d of the protocol, and this program version %d",
			request.Version, protocolVersion)
	}
	if request.Count < 1 || request.Count > maxEnvs {
		return nil, nil, input.Errorf("%d environments are outside the limits of 1 to %d", request.Count, maxEnvs)
	}
	first, err := env.Make(request.Env, request.Settings)
	if err != nil {
		return nil, nil, err
	}
	envs, err := env.Replicate(first, request.Count, request.Env, request.Settings)
	if err != nil {
		return nil, nil, errors.Join(err, env.Close(first))
	}
	reply, err := describe(first.Spec())
	if err != nil {
		return nil, nil, errors.Join(err, env.Close(envs...))
	}
	return newBatch(envs), reply, nil
}

func describe(spec env.Spec) ([]byte, error) {
	reply := makeReply{Observation: describeBox(spec.Observation), MaxSteps: spec.MaxSteps}
	switch action := spec.Action.(type) {
	case spaces.Discrete:
		reply.Action.N = action.N
	case spaces.Box:
		reply.Action = describeBox(action)
	default:
		return nil, fmt.Errorf("an action space of type %T cannot be served", action)
	}
	return json.Marshal(reply)
}

func describeBox(box spaces.Box) space { return space{Low: bounds(box.Low), High: bounds(box.High)} }

func bounds(values []float32) []*float32 {
	finite := make([]*float32, len(values))
	for i, x := range values {
		if !math.IsInf(float64(x), 0) {
			finite[i] = &x
		}
	}
	return finite
}

func decode(body []byte, request any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(request); err != nil {
		return input.Errorf("the request's JSON: %w", err)
	}
	return nil
}
