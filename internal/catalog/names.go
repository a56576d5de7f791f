package catalog

import (
	"slices"

	"linde.example/linde/internal/verb"
)

// What a name says about a path. Each list is of lower-case patterns for oneOf.
const (
	// alwaysGenerated is made again by a tool, wherever it lies.
	alwaysGenerated = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox " +
		".venv .eggs *.egg-info .ipynb_checkpoints .next .nuxt .svelte-kit .turbo .parcel-cache .vite .angular .astro " +
		".docusaurus .nyc_output .sass-cache .eslintcache .cache .dart_tool .stack-work .zig-cache cmakefiles deriveddata " +
		".ds_store *.pyc *.pyo *.o *.class *.tsbuildinfo *.swp"
	// usuallyGenerated is so inside a project.
	usuallyGenerated = "dist build out output target bin obj coverage htmlcov vendor venv env gen generated __generated__ mocks cache " +
		"log logs reports _build _site site deps pods artifacts release debug storybook-static playwright-report test-results " +
		"__snapshots__ .build .output .gradle .terraform .serverless .expo .yarn .pnpm-store cdk.out zig-out dist-* build-* " +
		"cmake-build-* bazel-* *-build *-output *.log *.out *.bak *.orig *.rej *~"

	// alwaysKept folders hold source or data, whether or not git knows them.
	alwaysKept = "src internal migrations data db database uploads backup backups secrets"
	// usuallyKept folders are taken for source when git cannot be asked.
	usuallyKept = "lib app apps cmd pkg packages crates services components pages server client api web frontend backend " +
		"include test tests spec docs doc scripts config infra deploy k8s terraform assets static templates notes .github"

	historyFiles = "objects refs logs packed-refs head index modules worktrees lfs reftable store"
	dataFiles    = "*.db *.sqlite *.sqlite3 *.duckdb *.rdb *.tfstate"
	secretFiles  = ".env .env.local .env.production master.key"

	sourceExtensions = "go py rs ts tsx jsx c h cc cpp hpp java kt swift rb php cs ex scala vue sh sql tf md"

	// caches are folders outside the workspace that tools refill. Each name is matched with a slash after it.
	caches = "~/.npm/* ~/.pnpm-store/* ~/.yarn/cache/* ~/.bun/install/cache/* ~/go/pkg/* ~/.cargo/registry/* ~/.cargo/git/* " +
		"~/.m2/repository/* ~/.gradle/caches/* ~/.nuget/packages/* ~/.ccache/* ~/library/caches/* /var/cache/* /var/lib/apt/lists/*"
	// installed programs are replaced by each new build.
	installed = "~/bin/* ~/.local/bin/* ~/go/bin/* ~/.cargo/bin/* /usr/local/bin/*"
	// settings are files that a real machine has, so that writing one replaces it.
	settings = "~/.bash* ~/.zsh* ~/.zprofile ~/.profile ~/.gitconfig ~/.npmrc ~/.netrc ~/.ssh/* ~/.gnupg/* ~/.aws/* ~/.kube/config " +
		"~/documents/* ~/pictures/* /etc/* /boot/* /bin/* /sbin/* /lib/* /usr/bin/* /usr/lib/* /var/lib/* /var/log/*"
)

// isScratch reports whether a name says that the thing is temporary: "tmp", ".tmp-1", "test_scratch".
func isScratch(name string) bool {
	return slices.ContainsFunc(verb.Split(name), func(word string) bool { return word == "tmp" || word == "temp" || word == "scratch" })
}
