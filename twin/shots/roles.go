package shots

import (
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

// parseRoles returns the role of each of a shot's frames. A shot of one frame has it in the place of the atoms.
func parseRoles(names []string) ([]int, error) {
	if len(names) == 0 {
		return []int{atoms}, nil
	}
	order := make([]int, len(names))
	for i, name := range names {
		if order[i] = slices.Index(roleNames, strings.ToLower(strings.TrimSpace(name))); order[i] < 0 {
			return nil, input.Unknown("frame", name, roleNames)
		}
	}
	if sorted := slices.Sorted(slices.Values(order)); !slices.Equal(sorted, []int{atoms, light}) && !slices.Equal(sorted, []int{atoms, light, dark}) {
		return nil, input.Errorf("the frames %q must name atoms, light and perhaps dark, once each", strings.Join(names, ","))
	}
	return order, nil
}

// roleWord has a group for each role. "No atoms" is the light frame.
var roleWord = regexp.MustCompile(`(?i)(atoms?)|(light|probe|(?:no|without)[-_ ]?atoms?)|(dark)`)

// roleIn returns the role that the end of a name gives, or −1, and the name without that word.
func roleIn(name string) (role int, rest string) {
	folder, base := filepath.Split(name)
	matches := roleWord.FindAllStringSubmatchIndex(base, -1)
	if matches == nil {
		return -1, name
	}
	last := matches[len(matches)-1]
	for last[2+2*role] < 0 {
		role++
	}
	return role, folder + base[:last[0]] + "*" + base[last[1]:]
}

// groupByRole arranges names such as 7_atoms, 7_dark and 7_light into shots, each a list of indices in the
// order of the roles. Names outrank positions, because sorting puts dark before light. It returns nil if
// the names do not tell the roles.
func groupByRole(names []string, frames []string) ([][]int, error) {
	var groups [][]int
	var present [roles]bool
	place := map[string]int{}
	for i, name := range names {
		role, rest := roleIn(name)
		if role < 0 {
			return nil, nil
		}
		if _, ok := place[rest]; !ok {
			place[rest], groups = len(groups), append(groups, []int{-1, -1, -1})
		}
		if groups[place[rest]][role] >= 0 {
			return nil, nil
		}
		groups[place[rest]][role], present[role] = i, true
	}
	if !present[atoms] || !present[light] && !present[dark] {
		return nil, nil
	}
	if len(frames) == 0 {
		return nil, input.Errorf("%s: the names say that these are raw frames, not shots: train with --frames atoms,light,dark", names[0])
	}
	var bad faults
	for i, group := range groups {
		for role, index := range group {
			if role < len(frames) && index < 0 {
				bad.add(input.Errorf("%s: this shot has no %s frame", names[slices.Max(group)], roleNames[role]))
			} else if role >= len(frames) && index >= 0 {
				bad.add(input.Errorf("%s: the frames %s include no dark one", names[index], strings.Join(frames, ",")))
			}
		}
		groups[i] = group[:len(frames)]
	}
	return groups, bad.err()
}
