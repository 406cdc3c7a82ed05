package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/apparatus"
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
	Version   int
	Env       string
	Count     int
	Settings  settings.Values
	Apparatus string // the path of a file, if any
}

type makeReply struct {
	Observation space  `json:"observation"`
	Action      space  `json:"action"`
	MaxSteps    int    `json:"max_steps"`
	Notice      string `json:"notice,omitempty"`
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
	notice, err := request.readApparatus()
	if err != nil {
		return nil, nil, err
	}
	first, err := env.Make(request.Env, request.Settings)
	if err != nil {
		return nil, nil, err
	}
	envs, err := env.Replicate(first, request.Count, request.Env, request.Settings)
	if err != nil {
		return nil, nil, errors.Join(err, env.Close(first))
	}
	reply, err := describe(first.Spec(), notice)
	if err != nil {
		return nil, nil, errors.Join(err, env.Close(envs...))
	}
	return newBatch(envs), reply, nil
}

// readApparatus puts the apparatus beneath the settings. It returns a sentence on any keys that do not apply.
func (r *makeRequest) readApparatus() (notice string, err error) {
	if r.Apparatus == "" {
		return "", nil
	}
	file, err := apparatus.Read(r.Apparatus)
	if err != nil {
		return "", err
	}
	used, rest, err := file.ForEnv(r.Env)
	r.Settings = used.With("", r.Settings)
	return file.Unused(rest), err
}

func describe(spec env.Spec, notice string) ([]byte, error) {
	reply := makeReply{Observation: describeBox(spec.Observation), MaxSteps: spec.MaxSteps, Notice: notice}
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
