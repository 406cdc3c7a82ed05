package settings

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Convert returns value in the field's own type, or says why the field cannot hold it.
func (f Field) Convert(value any) (any, error) {
	dst := reflect.New(reflect.TypeOf(f.Value)).Elem()
	if dst.Kind() != reflect.Slice {
		err := f.setScalar(dst, fmt.Sprint(value))
		return dst.Interface(), err
	}
	items := listItems(value)
	dst = reflect.MakeSlice(dst.Type(), len(items), len(items))
	for i, item := range items {
		if err := f.setScalar(dst.Index(i), item); err != nil {
			return nil, err
		}
	}
	return dst.Interface(), nil
}

// listItems splits a slice, or a list typed as a,b or [a, b].
func listItems(value any) []string {
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return strings.FieldsFunc(fmt.Sprint(value), func(r rune) bool { return strings.ContainsRune(`[], "`, r) })
	}
	items := make([]string, list.Len())
	for i := range items {
		items[i] = fmt.Sprint(list.Index(i))
	}
	return items
}

// Text returns a value as it is typed after --set.
func Text(value any) string {
	if reflect.ValueOf(value).Kind() == reflect.Slice {
		return strings.Join(listItems(value), ",")
	}
	return fmt.Sprint(value)
}

func (f Field) setScalar(dst reflect.Value, text string) error {
	switch {
	case dst.Kind() == reflect.String:
		if i := slices.IndexFunc(f.Choices, func(c string) bool { return strings.EqualFold(c, text) }); i >= 0 {
			text = f.Choices[i]
		} else if f.Choices != nil && !f.File {
			return input.Unknown("choice", text, f.Choices)
		}
		dst.SetString(text)
		return nil
	case dst.Kind() == reflect.Bool:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%q is not true or false", text)
		}
		dst.SetBool(on)
		return nil
	}
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil && strings.Contains(text, ","):
		return fmt.Errorf("%q is not one number: write a decimal point, and no thousands separator", text)
	case err != nil || math.IsNaN(x) || math.IsInf(x, 0):
		return fmt.Errorf("%q is not a finite number", text)
	case !within(x, f.Range):
		return fmt.Errorf("%s is outside %s", text, f.Range)
	case dst.CanFloat():
		dst.SetFloat(x)
	case !dst.CanInt():
		return fmt.Errorf("a setting cannot have the type %s", dst.Type())
	case x != math.Trunc(x) || math.Abs(x) >= 1<<53 || dst.OverflowInt(int64(x)):
		return fmt.Errorf("%s is not a whole number of a usable size", text)
	default:
		dst.SetInt(int64(x))
	}
	return nil
}

// within reports whether x lies in an interval such as "(0,1]". An end that is no number is unbounded.
func within(x float64, interval string) bool {
	lowText, highText, _ := strings.Cut(strings.Trim(interval, "[]()"), ",")
	if low, err := strconv.ParseFloat(strings.TrimSpace(lowText), 64); err == nil {
		if x < low || x == low && strings.HasPrefix(interval, "(") {
			return false
		}
	}
	high, err := strconv.ParseFloat(strings.TrimSpace(highText), 64)
	return err != nil || x < high || x == high && !strings.HasSuffix(interval, ")")
}
