package train

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// A checkpoint is this line, a checkpointHead as a gob, the agent's own state, and the CRC-32 of all that.
const checkpointMagic = "gyrogym checkpoint 1\n"

// checkpointHead is stored with gob, which matches fields by name: keep the names.
type checkpointHead struct {
	Settings     map[string]string
	Budget       Budget
	Run          runState
	Source, Envs []byte
	BestOnly     bool // the agent saves no state, so only the best episode is of use
}

var errDamaged = errors.New("it is cut short, or its checksum is wrong")

// identity is the settings that may not change when a run goes on.
func (c Config) identity() map[string]string {
	texts := map[string]string{}
	for key, value := range c.Values() {
		free := []string{"run.eval_episodes", "run.curve_points", "run.curve_episodes", "agent.device"}
		if !IsBudgetKey(key) && !slices.Contains(free, key) {
			texts[key] = settings.Text(value)
		}
	}
	return texts
}

// A checkpoint is a run's state, ready to be written.
type checkpoint struct {
	head      checkpointHead
	saveAgent func(w io.Writer) error
}

// checkpoint is valid until the run goes on.
func (r *Run) checkpoint() (*checkpoint, error) {
	source, err := r.source.MarshalBinary()
	if err != nil {
		return nil, err
	}
	var envs bytes.Buffer
	if err := r.envs.SaveState(&envs); err != nil {
		return nil, err
	}
	c := &checkpoint{
		head: checkpointHead{
			Budget: r.config.Budget, Run: r.state, Source: source, Envs: envs.Bytes(), BestOnly: true,
		},
		saveAgent: func(io.Writer) error { return nil },
	}
	if agent, ok := r.agent.(agents.Resumer); ok {
		c.head.BestOnly, c.saveAgent = false, agent.SaveState
	}
	return c, nil
}

// snapshot is a checkpoint that stays valid.
func (r *Run) snapshot() (*checkpoint, error) {
	c, err := r.checkpoint()
	if err != nil {
		return nil, err
	}
	// These change in place; the other lists only grow.
	run := &c.head.Run
	run.Stages = slices.Clone(run.Stages)
	run.Curves.Scalars, run.Curves.Tallies = slices.Clone(run.Curves.Scalars), slices.Clone(run.Curves.Tallies)
	var agent bytes.Buffer
	if err := c.saveAgent(&agent); err != nil {
		return nil, err
	}
	c.saveAgent = func(w io.Writer) error {
		_, err := w.Write(agent.Bytes())
		return err
	}
	return c, nil
}

// writeCheckpoint leaves out a round that was cut short, which a resumed run then plans in full, as an unbroken one
// does. It keeps the best episodes all the same.
func (r *Run) writeCheckpoint(w io.Writer) error {
	c, err := r.checkpoint()
	if err != nil {
		return err
	}
	c = cmp.Or(r.uncut, c)
	c.head.Settings = r.config.identity()
	c.head.Run.BestSeed, c.head.Run.BestActions = r.state.BestSeed, r.state.BestActions
	c.head.Run.Shortlist = r.state.Shortlist
	sum := crc32.NewIEEE()
	summed := io.MultiWriter(w, sum)
	if _, err := io.WriteString(summed, checkpointMagic); err != nil {
		return err
	}
	if err := gob.NewEncoder(summed).Encode(c.head); err != nil {
		return err
	}
	if err := c.saveAgent(summed); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, sum.Sum32())
}

// readCheckpoint restores a new run. If the error is errDamaged, the run is as it was.
func (r *Run) readCheckpoint(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := verified(file)
	if err != nil {
		return err
	}
	if magic, _ := content.ReadSlice('\n'); string(magic) != checkpointMagic {
		return input.Errorf("its format, %.40q, is not one that this release reads", magic)
	}
	var head checkpointHead
	if err := gob.NewDecoder(content).Decode(&head); err != nil {
		return err
	}
	for key, now := range r.config.identity() {
		if then, ok := head.Settings[key]; ok && then != now {
			return input.Errorf("it was made with %s = %s, and %s now has %s", key, then, configFile, now)
		}
	}
	agent, resumes := r.agent.(agents.Resumer)
	if head.BestOnly || !resumes {
		r.state.BestSeed, r.state.BestActions = head.Run.BestSeed, head.Run.BestActions
		r.state.Shortlist = head.Run.Shortlist
		return r.restoreDesign()
	}
	if err := agent.LoadState(content); err != nil {
		return err
	}
	for i, stage := range head.Run.Stages {
		if err := r.enterStage(i, stage); err != nil {
			return err
		}
	}
	r.state = head.Run
	if head.Budget != r.config.Budget {
		r.state.Exhausted = false // a larger budget may have room for more rounds
	}
	r.passed = r.stagesPassed()
	envs := bytes.NewReader(head.Envs)
	if err := errors.Join(r.source.UnmarshalBinary(head.Source), r.envs.LoadState(envs)); err != nil {
		return err
	}
	if n := len(r.state.Episodes); n > 0 && !math.IsNaN(r.state.Episodes[n-1].Best) {
		r.best = &Outcome{Estimate: r.state.Episodes[n-1].Best}
	}
	return r.restoreDesign()
}

// verified returns the file's content without its checksum, so that no agent ever loads damaged data.
func verified(file *os.File) (*bufio.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := info.Size() - crc32.Size
	sum := crc32.NewIEEE()
	var stored uint32
	if _, err := io.CopyN(sum, file, size); err != nil {
		return nil, err
	}
	if size <= 0 || binary.Read(file, binary.LittleEndian, &stored) != nil || stored != sum.Sum32() {
		return nil, errDamaged
	}
	return bufio.NewReader(io.NewSectionReader(file, 0, size)), nil
}

// restoreDesign plays the best episode again.
func (r *Run) restoreDesign() error {
	if len(r.state.BestActions) == 0 || !r.designs() {
		return nil
	}
	best, err := r.playAgain(r.state.BestSeed, r.state.BestActions)
	if err != nil {
		return err
	}
	r.best = best
	if r.state.Shortlist == nil { // the checkpoint holds only the best
		r.state.Shortlist = []candidate{{r.state.BestSeed, r.state.BestActions, best.Estimate}}
	}
	return nil
}
