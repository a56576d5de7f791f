package starter

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pelletier/go-toml/v2"

	"linde.example/linde/internal/hostname"
	"linde.example/linde/internal/operator"
)

// askTimeout bounds the wait for one tool to print its settings.
const askTimeout = 30 * time.Second

// A Registry is a host that one of the operator's tools fetches packages from.
type Registry struct {
	Host        hostname.Pattern
	Tool        string
	Unconfirmed bool // found in the tool's cache, not in its settings
}

// A survey reads the operator's tools, and nothing that a repository supplies.
type survey struct {
	home string
	env  []string
	path []string
}

// Find returns the registries of go, npm, pip and cargo, for those that are
// installed. Only a host and port are taken from each URL, so no credential is.
// workspace may be empty.
func Find(home, workspace string) []Registry {
	s := newSurvey(home, workspace)
	sources := []struct {
		tool        string
		urls        func() []string
		unconfirmed bool
	}{{"go", s.goURLs, false}, {"npm", s.npmURLs, false}, {"pip", s.pipURLs, false}, {"cargo", s.cargoURLs, false}, {"cargo", s.cargoCache, true}}
	found := make([][]string, len(sources))
	var wait sync.WaitGroup
	for i, source := range sources {
		wait.Go(func() { found[i] = source.urls() })
	}
	wait.Wait()
	var registries []Registry
	for i, source := range sources {
		for _, text := range found[i] {
			host, ok := hostOf(text)
			if ok && !slices.ContainsFunc(registries, func(r Registry) bool { return r.Host == host }) {
				registries = append(registries, Registry{Host: host, Tool: source.tool, Unconfirmed: source.unconfirmed})
			}
		}
	}
	return registries
}

func hostOf(text string) (hostname.Pattern, bool) {
	u, err := url.Parse(strings.TrimPrefix(strings.TrimSpace(text), "sparse+"))
	// An @ after the host means that an unescaped password was taken for the host.
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User == nil && strings.Contains(text, "@") {
		return hostname.Pattern{}, false
	}
	host, err := hostname.Canonical(u.Hostname())
	port, _ := strconv.ParseUint(u.Port(), 10, 16)
	return hostname.Exact(host, uint16(port)), err == nil
}

// newSurvey drops the PATH entries and variables that point into the
// workspace, as an active virtual environment or direnv leaves them.
func newSurvey(home, workspace string) *survey {
	inside := func(path string) bool {
		return filepath.IsAbs(path) && operator.Within(workspace, operator.Resolve(path))
	}
	s := &survey{home: home}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && !inside(dir) {
			s.path = append(s.path, dir)
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		paths := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(":= ", r) })
		if name != "PATH" && !inside(value) && !slices.ContainsFunc(paths, inside) {
			s.env = append(s.env, variable)
		}
	}
	s.env = append(s.env, "PATH="+strings.Join(s.path, ":"), "GOTOOLCHAIN=local", "COREPACK_ENABLE_NETWORK=0")
	return s
}

// getenv ignores case, as npm does.
func (s *survey) getenv(name string) string {
	for _, variable := range s.env {
		if key, value, _ := strings.Cut(variable, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// ask returns what a program prints in the root folder, where no project's
// settings apply. A program that is missing or fails has nothing to propose.
func (s *survey) ask(program string, args ...string) string {
	for _, dir := range s.path {
		path, err := exec.LookPath(filepath.Join(dir, program))
		if err != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Dir, cmd.Env, cmd.WaitDelay = "/", s.env, time.Second
		out, _ := cmd.Output()
		cancel()
		return string(out)
	}
	return ""
}

func (s *survey) goURLs() (urls []string) {
	proxies, sumdb, _ := strings.Cut(s.ask("go", "env", "GOPROXY", "GOSUMDB"), "\n")
	places := strings.FieldsFunc(proxies, func(r rune) bool { return r == ',' || r == '|' })
	// GOSUMDB is a name, perhaps with "+key", perhaps followed by a URL.
	if fields := strings.Fields(sumdb); len(fields) > 1 {
		places = append(places, fields[1])
	} else if len(fields) == 1 {
		name, _, _ := strings.Cut(fields[0], "+")
		places = append(places, name)
	}
	for _, place := range places {
		if !strings.Contains(place, "://") && strings.ContainsAny(place, ".:") {
			place = "https://" + place
		}
		urls = append(urls, place)
	}
	return urls
}

func (s *survey) npmURLs() (urls []string) {
	var raw map[string]json.RawMessage
	if json.Unmarshal([]byte(s.ask("npm", "config", "list", "--json", "--no-update-notifier")), &raw) != nil {
		return nil
	}
	settings := map[string]string{}
	get := func(key string) (value string) {
		_ = json.Unmarshal(raw[key], &value) // any other type is no URL or path
		return value
	}
	// npm leaves out a URL that holds a password, so its files are read too.
	for _, file := range []string{get("globalconfig"), get("userconfig")} {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			key, value, _ := strings.Cut(line, "=")
			settings[strings.TrimSpace(key)] = strings.Trim(value, " \t\r\n\"'")
		}
	}
	if value := s.getenv("npm_config_registry"); value != "" {
		settings["registry"] = value
	}
	for key := range raw {
		settings[key] = get(key)
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
			urls = append(urls, settings[key])
		}
	}
	return urls
}

// pipDefaults prints pip's built-in index and the host of its files, which no pip command shows.
const pipDefaults = `from pip._internal.models.index import PyPI; print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)`

func (s *survey) pipURLs() (urls []string) {
	replaced := false
	for line := range strings.Lines(s.ask("python3", "-m", "pip", "config", "list")) {
		key, value, _ := strings.Cut(line, "=")
		if strings.HasSuffix(key, "index-url") {
			replaced = replaced || strings.HasSuffix(key, ".index-url")
			urls = append(urls, strings.Fields(strings.ReplaceAll(strings.Trim(value, "'\"\n"), `\n`, " "))...)
		}
	}
	if !replaced {
		urls = append(strings.Fields(s.ask("python3", "-c", pipDefaults)), urls...)
	}
	return urls
}

func (s *survey) cargoHome() string {
	if dir := s.getenv("CARGO_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(s.home, ".cargo")
}

func (s *survey) cargoURLs() (urls []string) {
	for _, name := range []string{"config", "config.toml"} {
		var config struct {
			Source, Registries map[string]struct{ Registry, Index string }
		}
		text, _ := os.ReadFile(filepath.Join(s.cargoHome(), name))
		_ = toml.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &config) // cargo reports its own faults
		for _, source := range config.Source {
			urls = append(urls, source.Registry)
		}
		for _, registry := range config.Registries {
			urls = append(urls, registry.Index)
		}
	}
	for _, variable := range s.env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX") {
			urls = append(urls, value)
		}
	}
	slices.Sort(urls)
	return urls
}

// cargoCache stands in for cargo's default, which no stable command prints.
// Each index that it has used is kept in a folder named HOST-HASH.
func (s *survey) cargoCache() (urls []string) {
	cache := filepath.Join(s.cargoHome(), "registry", "index")
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		var index struct {
			Downloads string `json:"dl"`
		}
		text, _ := os.ReadFile(filepath.Join(cache, entry.Name(), "config.json"))
		if dash := strings.LastIndexByte(entry.Name(), '-'); dash > 0 && json.Unmarshal(text, &index) == nil {
			urls = append(urls, "https://"+entry.Name()[:dash], index.Downloads)
		}
	}
	return urls
}
