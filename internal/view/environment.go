package view

import (
	"os"
	"slices"
	"strings"
)

// harmless variables are passed on when the operator has set them: the locale,
// the terminal, and which of the installed toolchains is in use.
var harmless = []string{
	"LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME", "TZ",
	"TERM", "COLORTERM", "NO_COLOR",
	"PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "RUSTUP_TOOLCHAIN",
}

// locators name a toolchain's folder, and are passed on if that is in the view.
var locators = []string{"GOROOT", "JAVA_HOME", "RUSTUP_HOME", "VIRTUAL_ENV", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR"}

func (v *View) addEnvironment(path []string) {
	v.Env = []string{"PATH=" + strings.Join(path, ":"), "HOME=" + v.Home}
	v.Pass(harmless...)
	for _, name := range locators {
		if dir := os.Getenv(name); dir != "" {
			if resolved, _, ok := v.trace(dir); v.Shows(dir) || ok && v.Shows(resolved) {
				v.Set(name, dir)
			}
		}
	}
}

// Pass copies variables from the operator's environment, where they are set.
func (v *View) Pass(names ...string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			v.Set(name, value)
		}
	}
}

// Set gives a variable its value.
func (v *View) Set(name, value string) {
	v.Env = append(slices.DeleteFunc(v.Env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), name+"="+value)
}
