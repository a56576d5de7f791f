//go:build !linux

package gate

import "errors"

func (*lab) maskedFiles() ([]string, error) { return nil, errors.ErrUnsupported }
