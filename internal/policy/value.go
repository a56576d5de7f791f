package policy

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

func parseVariableName(name string) (string, error) {
	if before, _, found := strings.Cut(name, "="); found {
		// What follows may be a secret, so it is not repeated.
		return "", fmt.Errorf("give only the name %q; a value goes in env.set", before)
	}
	valid := name != "" && (name[0] < '0' || name[0] > '9')
	for _, c := range name {
		valid = valid && (c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9')
	}
	if !valid {
		return "", fmt.Errorf("%q is not the name of one variable", name)
	}
	return name, nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf(`%q is not a length of time such as "90s", "45m" or "2h"`, text)
	}
	return d, nil
}

func parseCount(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 0, 32)
	if err != nil || n < 1 {
		return 0, errors.New("it must be from 1 to 2147483647")
	}
	return n, nil
}

// sizeUnits are the prefixes of sizes, each 1000 or 1024 times the one before.
const sizeUnits = "KMGT"

// parseSize reads "512MiB" and "512M" as powers of 1024, and "512MB" as powers of 1000.
func parseSize(text string) (int64, error) {
	upper := strings.ToUpper(strings.TrimSpace(text))
	unit := strings.TrimLeft(upper, "0123456789.")
	size, err := strconv.ParseFloat(strings.TrimSuffix(upper, unit), 64)
	if unit = strings.TrimSpace(unit); unit != "B" {
		power := 0
		if unit != "" {
			power, unit = strings.IndexByte(sizeUnits, unit[0])+1, unit[1:]
		}
		switch {
		case power > 0 && unit == "B":
			size *= math.Pow(1000, float64(power))
		case power > 0 && (unit == "" || unit == "I" || unit == "IB"):
			size *= math.Pow(1024, float64(power))
		default:
			size = 0
		}
	}
	if err != nil || size < 1 || size >= math.MaxInt64 {
		return 0, fmt.Errorf(`%q is not a size such as "512MiB" or "8GiB"`, text)
	}
	return int64(size), nil
}
