package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Needs gives, by a setting's key, what it needs of other settings to have any effect. A settings struct with a method
// Needs() Needs has the settings that it names refused, if a user gives them in vain.
//
// A condition is KEY=VALUE, KEY!=VALUE, or KEY for one that is not 0, false or empty. A | joins conditions of which one
// must hold, and a space those that must all hold. A key with a dot is of another section, as in "env.control".
type Needs map[string]string

// NeedsOf returns the needs of a settings struct.
func NeedsOf(s any) Needs {
	needs := Needs{}
	switch s := s.(type) {
	case Group:
		for _, member := range s {
			maps.Copy(needs, NeedsOf(member))
		}
	case interface{ Needs() Needs }:
		maps.Copy(needs, s.Needs())
	}
	return needs
}

// CheckUsed refuses the first of the given settings that has no effect in the struct s. Their keys have no prefix.
func CheckUsed(s any, prefix string, given Values) error {
	idle := NeedsOf(s).Idle(prefix, Values{}.With(prefix, Of(s)))
	for _, key := range given.Keys() {
		if err := idle[prefix+strings.ToLower(key)]; err != nil {
			return err
		}
	}
	return nil
}

// Idle returns an error for each setting that has no effect, by its key after the prefix (such as "env."). The keys of
// inForce are in full. A condition on a key that it lacks may hold.
func (n Needs) Idle(prefix string, inForce Values) map[string]error {
	idle := map[string]error{}
	for key, needed := range n {
		for clause := range strings.FieldsSeq(needed) {
			if cause := unmet(clause, prefix, inForce); cause != "" {
				idle[prefix+key] = input.Errorf("%s%s has no effect while %s", prefix, key, cause)
			}
		}
	}
	return idle
}

// unmet names the values by which all of a clause's conditions fail. It is empty if one may hold.
func unmet(clause, prefix string, inForce Values) string {
	var causes []string
	for condition := range strings.SplitSeq(clause, "|") {
		key, wanted, compares := strings.Cut(condition, "=")
		key, negated := strings.CutSuffix(key, "!")
		if !strings.Contains(key, ".") {
			key = prefix + key
		}
		value, known := inForce[key]
		text := Text(value)
		holds := !slices.Contains([]string{"0", "false", ""}, text)
		if compares {
			holds = (text == wanted) != negated
		}
		if holds || !known {
			return ""
		}
		if text == "" {
			text = "not set"
		}
		causes = append(causes, key+" is "+text)
	}
	return strings.Join(slices.Compact(causes), " and ")
}
