package shots

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
)

// The roles of a shot's frames.
const (
	atoms = iota
	light
	dark
	roles
)

var roleNames = []string{"atoms", "light", "dark"}

// usualWords stand for a role that the user has not named.
var usualWords = [roles]string{`atoms?`, `light|probe|(?:no|without)[-_ ]?atoms?`, `dark`}

// A casting says which of a shot's frames has which role. A shot of one frame has it in the place of the atoms.
type casting struct {
	frames []string
	order  []int                 // the role of each frame
	words  [roles]*regexp.Regexp // find a role in a name, as their first group
	named  [roles]string         // the user's own words
}

// newCasting takes each frame for a role, or else for the user's word for the first role that is left.
func newCasting(frames []string) (*casting, error) {
	c, patterns := &casting{frames: frames, order: []int{atoms}}, usualWords
	if len(frames) > 0 {
		words := make([]string, len(frames))
		c.order = make([]int, len(frames))
		for i, frame := range frames {
			words[i] = strings.ToLower(strings.TrimSpace(frame))
			c.order[i] = slices.Index(roleNames, words[i])
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(words)))
		if len(frames) < 2 || len(frames) > roles || len(distinct) < len(words) || distinct[0] == "" ||
			slices.Max(c.order) >= len(frames) {
			return nil, input.Errorf("the frames %q must name atoms, light and perhaps dark, once each",
				strings.Join(frames, ","))
		}
		for role := range frames {
			if !slices.Contains(c.order, role) {
				i := slices.Index(c.order, -1)
				c.order[i], c.named[role], patterns[role] = role, words[i], regexp.QuoteMeta(words[i])
			}
		}
	}
	for role, pattern := range patterns {
		pattern = "(" + pattern + ")"
		if n := len(c.named[role]); n == 1 || n == 2 { // so short a word would be found within others
			pattern = `(?:^|\PL)` + pattern + `(?:\PL|$)`
		}
		var err error
		if c.words[role], err = regexp.Compile("(?i)" + pattern); err != nil {
			return nil, input.Errorf("the frames: %w", err)
		}
	}
	return c, nil
}

// A member is a file or an array, with the role that its name gives, or −1.
type member struct {
	index, role int
	rest        string // the name without that word
}

// member prefers the user's word, then the last word, then the longest: "no_atoms" to "atoms".
func (c *casting) member(index int, name string) member {
	m, best := member{index, -1, name}, []int{}
	for role, word := range c.words {
		for _, match := range word.FindAllStringSubmatchIndex(name, -1) {
			from, to := match[2], match[3]
			if rank := []int{min(len(c.named[role]), 1), to, -from}; slices.Compare(rank, best) > 0 {
				m, best = member{index, role, name[:from] + "*" + name[to:]}, rank
			}
		}
	}
	return m
}

// group arranges paths such as 7_atoms, 7_dark and 7_light into shots, each a list of indices by role. Names outrank
// positions, because sorting puts dark before light. There are no groups if the names do not tell the roles.
// The names of arrays count from the end of their file's.
func (c *casting) group(paths []string, file string) (groups [][]int, spare []string, err error) {
	var members []member
	var present [roles]bool
	for i, path := range paths {
		name := filepath.Base(path)
		if file != "" {
			name = strings.TrimPrefix(path, file)
		}
		m := c.member(i, name)
		members = append(members, m)
		if m.role >= 0 {
			present[m.role] = true
		}
	}
	unnamed := func(m member) bool { return m.role < 0 }
	if len(c.frames) == 0 {
		if present[atoms] && (present[light] || present[dark]) && !slices.ContainsFunc(members, unnamed) {
			err = input.Errorf("%s: the names say that these are raw frames, not shots: "+
				"read them with --frames atoms,light,dark", paths[0])
		}
		return nil, nil, err
	}
	absent := slices.DeleteFunc(slices.Clone(c.order), func(role int) bool { return present[role] })
	switch {
	case slices.ContainsFunc(absent, func(role int) bool { return c.named[role] != "" }):
		return nil, nil, nil
	case len(absent) == 1 && slices.ContainsFunc(members, unnamed): // the other names can only be that role's
		for i, m := range members {
			if unnamed(m) {
				members[i].role = absent[0]
			}
		}
	case len(absent) > 0 && !(present[atoms] && (present[light] || present[dark])):
		return nil, nil, nil
	}
	for _, m := range members {
		if unnamed(m) {
			spare = append(spare, paths[m.index])
		} else if m.role >= len(c.frames) {
			return nil, nil, input.Errorf("%s: the frames %s include no dark one", paths[m.index], c)
		}
	}
	groups = c.pair(slices.DeleteFunc(members, unnamed))
	var bad faults
	for _, group := range groups {
		if role := slices.Index(group, -1); role >= 0 {
			bad.add(input.Errorf("%s: this shot has no %s frame", paths[slices.Max(group)], roleNames[role]))
		}
	}
	return groups, spare, bad.err()
}

// pair finds each shot's frames: by the rest of their names, or else by the numbers in them, or else, where a
// counter runs on from frame to frame, by its order. A frame that is missing is −1.
func (c *casting) pair(members []member) [][]int {
	numbers := func(m member) string { return strings.Join(digits.FindAllString(m.rest, -1), " ") }
	whole := func(group []int) bool { return !slices.Contains(group, -1) }
	for _, key := range []func(member) string{func(m member) string { return m.rest }, numbers} {
		if groups := c.groupBy(members, key); slices.ContainsFunc(groups, whole) {
			return groups
		}
	}
	for i := range members {
		members[i].rest = numbers(members[i])
	}
	slices.SortStableFunc(members, func(a, b member) int { return compareNatural(a.rest, b.rest) })
	var groups [][]int
	for part := range slices.Chunk(members, len(c.frames)) {
		groups = append(groups, c.groupBy(part, func(member) string { return "" })...)
	}
	return groups
}

// groupBy joins the members that have one key. A second of the same role starts another group.
func (c *casting) groupBy(members []member, key func(member) string) (groups [][]int) {
	type slot struct {
		key string
		n   int
	}
	seen, place := map[slot]int{}, map[slot]int{}
	for _, m := range members {
		ofRole := slot{key(m), m.role}
		shot := slot{ofRole.key, seen[ofRole]}
		seen[ofRole]++
		if _, ok := place[shot]; !ok {
			place[shot], groups = len(groups), append(groups, slices.Repeat([]int{-1}, len(c.frames)))
		}
		groups[place[shot]][m.role] = m.index
	}
	return groups
}

// checkUnnamed refuses to go by position where the user has given names.
func (c *casting) checkUnnamed(path string) error {
	if cmp.Or(c.named[:]...) == "" {
		return nil
	}
	return input.Errorf("%s: the names of the files or arrays do not hold each of %s: give words that they hold, "+
		"or the order of each shot's frames as atoms, light and dark", path, c)
}

func (c *casting) String() string { return strings.Join(c.frames, ",") }
