package sandbox

import (
	"slices"
	"strings"
)

// An EngineOption is one option of 'docker run' or 'podman run'.
type EngineOption struct {
	Name, Value string
	// Word is the index of its last word.
	Word int
}

// EngineOptions reads the words that go before a container's image.
func EngineOptions(words []string) (options []EngineOption) {
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], "=")
		if len(name) > 2 && strings.HasPrefix(name, "-v") {
			name, value, joined = "-v", words[i][2:], true
		}
		if !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			i++
			value = words[i]
		}
		options = append(options, EngineOption{name, value, i})
	}
	return options
}

// Mount returns what the option grants of this machine, and where the container finds it. The
// path is "" for any other option, and may be a volume's name.
func (o EngineOption) Mount() (source Grant, target string) {
	var flags []string
	switch o.Name {
	case "-v", "--volume":
		// The colon in ${NAME:-default} parts nothing.
		if parts := strings.Split(strings.ReplaceAll(o.Value, ":-", "\x00"), ":"); len(parts) > 1 {
			source.Path, target = strings.ReplaceAll(parts[0], "\x00", ":-"), parts[1]
			flags = strings.Split(strings.Join(parts[2:], ","), ",")
		}
	case "--mount":
		flags = strings.Split(o.Value, ",")
		for _, field := range flags {
			switch key, path, _ := strings.Cut(field, "="); strings.ToLower(key) {
			case "src", "source":
				source.Path = path
			case "dst", "destination", "target":
				target = path
			}
		}
	}
	readOnly := slices.ContainsFunc(flags, func(flag string) bool {
		return slices.Contains([]string{"ro", "readonly", "ro=true", "readonly=true", "ro=1", "readonly=1"}, flag)
	})
	// A socket takes requests however it is mounted.
	source.Write = !readOnly || strings.HasSuffix(source.Path, ".sock") || strings.HasSuffix(strings.TrimRight(source.Path, "/"), "/run")
	return source, target
}

// Escapes reports whether the option gives the container a way out, other than by a mount.
func (o EngineOption) Escapes() bool {
	value := strings.ToLower(o.Value)
	switch o.Name {
	case "--privileged", "--use-api-socket":
		return value != "false"
	case "--pid", "--ipc", "--userns":
		return value == "host"
	case "--cap-add":
		return slices.ContainsFunc(strings.Split(value, ","), func(name string) bool {
			return slices.Contains([]string{"all", "sys_admin", "sys_module", "sys_rawio", "dac_read_search"}, strings.TrimPrefix(name, "cap_"))
		})
	case "--security-opt":
		return strings.HasSuffix(value, "unconfined") || strings.HasSuffix(value, "disable")
	case "--device":
		return slices.ContainsFunc([]string{"/dev/sd", "/dev/vd", "/dev/nvme", "/dev/mapper", "/dev/mem"}, func(disk string) bool { return strings.HasPrefix(value, disk) })
	}
	return o.Name == "--volumes-from"
}
