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
	Renders     bool   `json:"renders,omitempty"`
	Seed        uint64 `json:"seed,omitempty"`
}

// A space is Discrete if it has N. JSON has no infinity, so a missing bound is null.
type space struct {
	N    int        `json:"n,omitempty"`
	Low  []*float32 `json:"low,omitempty"`
	High []*float32 `json:"high,omitempty"`
}

func (s *Session) make(body []byte) ([]byte, error) {
	request := makeRequest{Count: 1}
	if err := decode(body, &request); err != nil {
		return nil, err
	}
	if request.Version != protocolVersion {
		return nil, input.Errorf("the client speaks version %d of the protocol, and this program version %d",
			request.Version, protocolVersion)
	}
	if request.Count < 1 || request.Count > maxEnvs {
		return nil, input.Errorf("%d environments are outside the limits of 1 to %d", request.Count, maxEnvs)
	}
	given := request.Settings
	notice, err := request.readApparatus()
	if err != nil {
		return nil, err
	}
	if s.Host == nil {
		if err := request.checkUsed(given); err != nil {
			return nil, err
		}
	}
	envs, err := s.build(request)
	if err != nil {
		return nil, err
	}
	reply, err := s.describe(envs.Episode(0).Env, notice)
	if err != nil {
		return nil, errors.Join(err, envs.Close())
	}
	s.envs = newBatch(envs, s.Host != nil)
	return reply, nil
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

// checkUsed refuses a given setting that has no effect.
func (r *makeRequest) checkUsed(given settings.Values) error {
	entry, err := env.Lookup(r.Env)
	if err != nil {
		return err
	}
	resolved, err := entry.Resolve(r.Settings)
	if err != nil {
		return err
	}
	return settings.CheckUsed(resolved, "env.", given)
}

func (s *Session) build(request makeRequest) (*env.Batch, error) {
	if s.Host == nil {
		return env.MakeBatch(request.Env, request.Settings, request.Count)
	}
	if keys := request.Settings.Keys(); len(keys) > 0 {
		return nil, input.Errorf("a run decides its environment's settings: give --set env.%s=… to gyrogym", keys[0])
	}
	return s.Host(request.Count)
}

func (s *Session) describe(e env.Env, notice string) ([]byte, error) {
	spec := e.Spec()
	reply := makeReply{Observation: describeBox(spec.Observation), MaxSteps: spec.MaxSteps, Seed: s.Seed}
	reply.Notice = notice
	_, reply.Renders = env.As[env.Renderer](e)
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
