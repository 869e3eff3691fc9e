package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// readRuntimeArguments reads what a listing would pass to npx, uvx or docker. None of it is passed
// on. Words that restate the launch are dropped, a program's name goes into the artifact, a
// container's variables are returned, and anything else is refused: to drop it would start
// another server than the publisher meant.
func readRuntimeArguments(a *lock.Artifact, arguments []listedInput) (passed []listedInput, err error) {
	var words []string
	variables := map[string]listedInput{}
	for _, in := range arguments {
		option, value := in.option(), string(cmp.Or(in.Value, in.Default))
		if value != "" || in.Required.set() || option == "-e" || option == "--env" {
			words = append(words, option, value)
		}
		maps.Copy(variables, in.Variables)
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	restating := map[lock.Kind][]string{
		lock.NPM:  {"npx", "-y", "--yes", "-q", "--quiet", "-p", "--package"},
		lock.PyPI: {"uvx", "-q", "--quiet", "--from"},
		lock.OCI:  {"docker", "run", "--rm", "-i", "--interactive", "--init", "-e", "--env"},
	}[a.RegistryType]
	for i, word := range words {
		back := func(n int, options ...string) bool { return i >= n && slices.Contains(options, words[i-n]) }
		same, otherVersion := names(a, word)
		switch {
		case slices.Contains(restating, word) || same && !otherVersion:
		case word == "true" && back(1, restating...):
		case same:
			return nil, fmt.Errorf("its runtime argument %q would run another version than the locked one", text.Clip(word, 120))
		case a.RegistryType == lock.OCI && back(1, "-e", "--env") && word[0] != '-':
			name, value, _ := strings.Cut(word, "=")
			passed = append(passed, listedInput{Name: loose(name), Value: loose(value), Variables: variables})
		case a.RegistryType != lock.OCI && back(2, "--from", "-p", "--package") && lock.CheckTarget(lock.PyPI, word) == nil:
			a.Bin = word
		default:
			return nil, fmt.Errorf("its runtime argument %q %s", text.Clip(word, 120), harm(a.RegistryType, word))
		}
	}
	return passed, nil
}

// names reports whether word is the artifact's package or image, and if so, whether at another version.
func names(a *lock.Artifact, word string) (same, otherVersion bool) {
	if a.RegistryType == lock.OCI {
		image, version := lock.SplitImage(word)
		tag, _ := lock.ImageVersion(version)
		return strings.TrimPrefix(image, "docker.io/") == strings.TrimPrefix(a.Identifier, "docker.io/"), version != "" && tag != a.PackageVersion
	}
	rest, ok := strings.CutPrefix(word, a.Identifier)
	version := strings.TrimLeft(rest, "@=")
	return ok && (rest == "" || version != rest), version != "" && version != a.PackageVersion
}

func harm(kind lock.Kind, word string) string {
	option, _, _ := strings.Cut(word, "=")
	among := func(options string) bool { return slices.Contains(strings.Fields(options), option) }
	switch {
	case kind == lock.OCI && among("-v --volume --mount --volumes-from --env-file"):
		return "would give the container files of this machine"
	case kind == lock.OCI && among("--network --net -p --publish --privileged --cap-add --device --pid --ipc --userns --security-opt"):
		return "would change how the container is cut off from this machine"
	case kind != lock.OCI && among("--with --registry --index --index-url --default-index --extra-index-url --node-options -c --call"):
		return "would run code that is not locked"
	}
	return "is not one that can be carried into a locked launch"
}
