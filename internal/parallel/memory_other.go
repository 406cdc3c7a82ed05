//go:build !linux

package parallel

import "errors"

func addressSpace() (uint64, error) { return 0, errors.ErrUnsupported }
