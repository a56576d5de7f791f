package control

import (
	"fmt"
	"strconv"
	"strings"
)

// ParsePort reads "PORT", or "HOST_PORT:PORT" as docker does.
func ParsePort(text string) (Port, error) {
	host, inside, mapped := strings.Cut(text, ":")
	if !mapped {
		inside = host
	}
	h, hostErr := strconv.ParseUint(host, 10, 16)
	i, insideErr := strconv.ParseUint(inside, 10, 16)
	if hostErr != nil || insideErr != nil || h == 0 || i == 0 {
		return Port{}, fmt.Errorf("%q is not PORT or HOST_PORT:PORT, with ports from 1 to 65535", text)
	}
	return Port{Inside: uint16(i), Host: uint16(h)}, nil
}
