package scan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"linde.example/linde/internal/host/settings"
)

const (
	maxSettingsSize = 512 << 10
	maxShownKeys    = 8 // the last of a setting's path
)

// settingsOf lists the wanted settings of a JSON or TOML file, and the line of
// the first. A file that cannot be parsed is listed as that: its own reader may
// be more forgiving.
func settingsOf(name string, content []byte, wanted func(keys []string) bool) (details []string, line int) {
	var leaves func(string, func(settings.Leaf)) error
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".jsonc":
		leaves = settings.JSON{}.Leaves
	case ".toml":
		leaves = settings.TOML{}.Leaves
	default:
		return nil, 0
	}
	if len(content) > maxSettingsSize {
		return []string{fmt.Sprintf("not listed: it is larger than %d KiB", maxSettingsSize>>10)}, 0
	}
	last := ""
	err := leaves(string(content), func(leaf settings.Leaf) {
		keys := leaf.Path[max(0, len(leaf.Path)-maxShownKeys):]
		if len(keys) == 0 || !wanted(keys) {
			return
		}
		key, value := "", leaf.Value
		for _, part := range keys {
			key += "." + part[:min(len(part), maxDetailText)]
		}
		if isVariable(keys) {
			value = "…" // often a credential
		}
		switch {
		case key != last || !oneOf(keys[len(keys)-1], "args notify"):
			details = append(details, key[1:]+" = "+value)
		case len(details[len(details)-1]) <= maxDetailText:
			details[len(details)-1] += " " + value
		}
		last, line = key, cmp.Or(line, leaf.Line)
	})
	if err != nil {
		return []string{"not listed: " + err.Error()}, 0
	}
	return details, line
}

func oneOf(word, list string) bool {
	for other := range strings.FieldsSeq(list) {
		if strings.EqualFold(word, other) {
			return true
		}
	}
	return false
}

func isVariable(keys []string) bool {
	if len(keys) < 2 {
		return false
	}
	table := keys[len(keys)-2]
	return oneOf(table, "env environment set containerEnv remoteEnv") || strings.HasPrefix(table, "terminal.integrated.env.")
}

// runs reports whether a setting of a host or an editor names a program or a
// server, or loosens a control. It picks what to show; the file is reported anyway.
func runs(keys []string) bool {
	key := strings.ToLower(keys[len(keys)-1])
	ends := func(suffix string) bool { return strings.HasSuffix(key, suffix) }
	return isVariable(keys) ||
		slices.ContainsFunc(strings.Fields("command helper path paths executable program url args autoapprove allowautomatictasks tsdk runtime"), ends) ||
		oneOf(key, `runOn preLaunchTask plugin notify hooks disableAllHooks enableAllProjectMcpServers enabledMcpjsonServers
			defaultMode allow sandbox_mode approval_policy awsAuthRefresh awsCredentialExport`) ||
		slices.ContainsFunc(keys[:len(keys)-1], func(table string) bool {
			return oneOf(table, "hooksConfig permission enabledPlugins go.alternateTools") || strings.HasSuffix(table, "Command")
		})
}
