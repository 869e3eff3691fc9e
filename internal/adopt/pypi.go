package adopt

import (
	"strings"
	"unicode"

	"github.com/mcpgate/mcpgate/lock"
)

func pythonTakesValue(name string) bool {
	return among(name, `--from --spec --with -w --with-editable --with-requirements --python -p --python-preference --python-platform
		--index --index-url -i --default-index --extra-index-url --index-strategy --find-links -f --keyring-provider --allow-insecure-host
		--constraints --constraint -c --overrides --override --build-constraints -b --env-file --directory --project --config-file --cache-dir
		--refresh-package --reinstall-package --upgrade-package -P --no-build-package --no-binary-package --no-build-isolation-package
		--prerelease --resolution --fork-strategy --exclude-newer --exclude-newer-package --link-mode --color --config-setting -C
		--torch-backend --pip-args --backend`)
}

// pythonHarmless options change nothing that a lock does not settle anyway.
const pythonHarmless = `--quiet -q --verbose -v --no-progress --color --isolated --no-cache -n --cache-dir --link-mode --compile-bytecode
	--refresh --refresh-package --reinstall --reinstall-package --upgrade -U --upgrade-package -P --no-env-file`

func (c *candidate) pypi(r *call) bool {
	name, extras, version := splitRequirement(r.spec)
	c.labelPackage(lock.PyPI, name, version)
	if name == "python" {
		return false // uvx's name for the interpreter
	}
	if strings.HasSuffix(version, "*") && !strings.ContainsAny(version, "<>=") {
		c.source.Version = "==" + version
	}
	for _, o := range r.options {
		switch {
		case among(o.name, "--with -w"):
			c.source.With = append(c.source.With, splitRequirements(o.value)...)
		case among(o.name, "--python -p") && strings.Trim(strings.TrimPrefix(o.value, "python"), "0123456789.") == "":
			c.source.Python = strings.TrimPrefix(o.value, "python")
		case o.name == "--env-file" && c.inputs.EnvFile == "" && c.inputs.Cwd == "":
			c.inputs.EnvFile = o.value
		case o.name == "--directory" && c.inputs.EnvFile == "" && c.inputs.Cwd == "":
			c.inputs.Cwd = o.value
		case !among(o.name, pythonHarmless):
			c.refuseOption(r.runner, o)
		}
	}
	if bin := strings.TrimSuffix(r.bin, ".exe"); bin != name {
		c.source.Bin = bin
	}
	c.source.PyPI, c.source.Extras, c.inputs.Args = name, extras, r.args
	return true
}

// splitRequirement reads name[extras]==version, name@version, or a name with a range.
func splitRequirement(spec string) (name string, extras []string, version string) {
	name = spec
	if i := strings.IndexAny(spec, "[@<>=!~"); i >= 0 {
		name, version = spec[:i], strings.ReplaceAll(spec[i:], " ", "")
	}
	name = strings.TrimSpace(name) // without a space inside, it would be another package's
	if before, after, found := strings.Cut(version, "["); found {
		list, rest, _ := strings.Cut(after, "]")
		extras, version = strings.Split(list, ","), before+rest
	}
	if version = strings.TrimPrefix(version, "@"); strings.HasPrefix(version, "==") && !strings.Contains(version, ",") {
		version = strings.TrimLeft(version, "=")
	}
	return name, extras, version
}

// splitRequirements splits a list at the commas that begin a new name, and not inside extras or a range.
func splitRequirements(list string) []string {
	var all []string
	for piece := range strings.SplitSeq(list, ",") {
		piece = strings.TrimSpace(piece)
		last := len(all) - 1
		if last >= 0 && (piece == "" || !unicode.IsLetter(rune(piece[0])) || strings.Count(all[last], "[") > strings.Count(all[last], "]")) {
			all[last] += "," + piece
		} else {
			all = append(all, piece)
		}
	}
	return all
}
