package adopt

import (
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/lock"
)

func npmTakesValue(name string) bool {
	return strings.HasSuffix(name, ":registry") || among(name, `--package -p --call -c --registry --cache --prefix --userconfig --globalconfig
		--loglevel --node-options --node-arg -n --workspace -w --shell --script-shell --before --tag --proxy --https-proxy --cafile
		--dir -C --cwd --filter --reporter --allow-build --scope --omit --include --min-release-age`)
}

func pnpmTakesValue(name string) bool { return npmTakesValue(name) && !among(name, "-c -w") }

// npmHarmless options change nothing that a lock does not settle anyway.
const npmHarmless = `--yes -y --quiet -q --silent -s --verbose --loglevel --reporter --cache --prefer-online --prefer-offline --ignore-scripts
	--ignore-existing --no-audit --no-fund --no-update-notifier --no-progress --audit --fund --update-notifier --progress --no-color`

func (c *candidate) npm(r *call, files lock.Files) bool {
	name, version := r.spec, ""
	if at := strings.LastIndexByte(r.spec, '@'); at > 0 {
		name, version = r.spec[:at], r.spec[at+1:]
	}
	c.labelPackage(lock.NPM, name, version)

	// These runners prefer the project's own copy, which its own lock pins. A package of the same name
	// in the registry may be another version, or a stranger's.
	localOnly := slices.ContainsFunc(r.options, func(o option) bool { return among(o.name, "--no --no-install") })
	if localOnly || version == "" && among(r.runner, "npx npm bunx bun") && installedIn(files, name) {
		return false
	}
	if r.runner == "npm" {
		r.takeLateOptions()
	}
	for _, o := range r.options {
		if !among(o.name, npmHarmless) {
			c.refuseOption(r.runner, o)
		}
	}
	c.source.NPM, c.source.Bin, c.source.With, c.inputs.Args = name, r.bin, r.more, r.args
	return true
}

// takeLateOptions reads on to the "--", since npm, unlike npx, keeps for itself the options after the package.
func (r *call) takeLateOptions() {
	if r.ended {
		return
	}
	end := slices.Index(append(slices.Clip(r.args), "--"), "--")
	var args []string
	for rest := r.args[:end]; len(rest) > 0; {
		var late []option
		if late, rest = scanOptions(rest, npmTakesValue); len(rest) > 0 {
			args, rest = append(args, rest[0]), rest[1:]
		}
		r.options = append(r.options, late...)
	}
	r.args = append(args, r.args[min(end+1, len(r.args)):]...)
}

// installedIn reports whether the project depends on a package, or has a program, of that name.
func installedIn(files lock.Files, name string) bool {
	if files == nil {
		return false
	}
	if _, err := files.ReadFile("node_modules/.bin/" + name); err == nil {
		return true
	}
	data, err := files.ReadFile("package.json")
	if err != nil {
		return false
	}
	doc, err := confedit.Parse("package.json", data)
	return err == nil && (doc.Get("dependencies", name) != nil || doc.Get("devDependencies", name) != nil || doc.Get("bin", name) != nil)
}
