package learn

import (
	"slices"
	"strings"

	"linde.example/linde/internal/catalog"
)

// parseFlag reads "-o, --output FILE", "--force=false:", "--color[=WHEN]",
// "-n N, --count N" and "--shout / --no-shout".
func parseFlag(spec, summary string) (Flag, bool) {
	flag := Flag{Summary: clip(summary)}
	spec, kubectlStyle := strings.CutSuffix(spec, ":")
	valueWords := 0
	for word := range strings.FieldsSeq(spec) {
		word = strings.TrimSuffix(word, ",")
		if word == "/" || word == "|" {
			continue
		}
		if strings.HasPrefix(word, "-") {
			end := strings.IndexAny(word+"=", "=[<")
			for name := range strings.FieldsFuncSeq(word[:end], func(r rune) bool { return r == '|' || r == ',' }) {
				if name = strings.TrimRight(name, "."); isFlagName(name) && !slices.Contains(flag.Names, name) {
					flag.Names = append(flag.Names, name)
				}
			}
			word, valueWords = word[end:], 0
		}
		if word == "" {
			continue
		}
		if valueWords++; valueWords == 1 {
			flag.Value, flag.Role = valueOf(word), roleOf(word)
		} else if valueWords > 2 && !kubectlStyle && !strings.ContainsAny(spec, "<[{") {
			// One space may be all that parts a long flag from its description.
			flag.Value = valueBeforeProse(spec, flag.Value)
			break
		}
	}
	if slices.ContainsFunc([]string{"[string]", "[number]", "[array]", "[choices:"}, func(kind string) bool {
		return strings.Contains(summary, kind)
	}) {
		flag.Value = RequiredValue // yargs gives the type last
	}
	return flag, len(flag.Names) > 0
}

func valueOf(placeholder string) Value {
	switch strings.TrimSuffix(placeholder, "...") {
	case "=false", "=true", "[=false]", "[=true]":
		return NoValue
	}
	// "--flag [value]" takes the next word if there is one, so it counts as required.
	if strings.Contains(placeholder, "[=") {
		return OptionalValue
	}
	return RequiredValue
}

// roleOf reads the type names that pflag and click print.
func roleOf(placeholder string) catalog.Role {
	switch strings.ToLower(placeholder) {
	case "int", "int32", "int64", "uint", "uint16", "uint32", "uint64", "integer":
		return catalog.Int
	case "float", "float32", "float64":
		return catalog.Number
	case "strings", "stringarray", "stringslice", "list", "=[]":
		return catalog.List
	default:
		return catalog.Text
	}
}

// valueBeforeProse keeps value only if what follows the flag looks like a placeholder.
func valueBeforeProse(spec string, value Value) Value {
	for word := range strings.FieldsSeq(spec) {
		if strings.Contains(word, "=") || word[0] != '-' && word == strings.ToUpper(word) {
			return value
		} else if word[0] != '-' {
			break
		}
	}
	return NoValue
}
