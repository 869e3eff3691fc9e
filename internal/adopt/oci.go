package adopt

import (
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/lock"
)

// engineTakesValue lists the switches, because nearly all of an engine's many options take a value.
func engineTakesValue(name string) bool {
	return !among(name, `-i --interactive -t --tty -d --detach --rm --init --privileged --read-only -P --publish-all -q --quiet -D --debug
		--no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket --tls --tlsverify --help
		--replace --rmi --env-host --http-proxy --no-hosts --no-hostname --read-only-tmpfs --tls-verify --rootfs --passwd --unsetenv-all --remote -r`)
}

// container fills c in if words run an image, and reports whether they do.
func (c *candidate) container(words []string) bool {
	engine := clients.ProgramName(words[0])
	if !among(engine, "docker podman") {
		return false
	}
	global, rest := scanOptions(words[1:], engineTakesValue)
	if len(rest) > 0 && rest[0] == "container" {
		rest = rest[1:]
	}
	options, rest, ok := scanCommand(rest, engineTakesValue, "run")
	if !ok || len(rest) == 0 {
		return false
	}
	image, version := splitImage(rest[0])
	c.labelPackage(lock.OCI, image, version)
	for _, o := range global {
		c.refuseOption(engine, o)
	}
	for _, o := range options {
		name, value, fixed := strings.Cut(o.value, "=")
		switch isEnv := among(o.name, "-e --env"); {
		case isEnv && !fixed, isEnv && value == "${"+name+"}":
			c.passEnv(name)
		case isEnv:
			c.setEnv(name, value)
		case o.name == "--pull" && o.value == "never":
			c.refuse("its image is built on this machine, so no registry can pin it")
		case among(o.name, "-i --interactive --rm --pull"):
		case engineTakesValue(o.name):
			c.inputs.EngineArgs = append(c.inputs.EngineArgs, o.name, o.value)
		default:
			c.inputs.EngineArgs = append(c.inputs.EngineArgs, strings.TrimSuffix(o.name+"="+o.value, "="))
		}
	}
	if engine != "docker" {
		c.source.Engine = lock.Engine(engine)
	}
	c.source.OCI, c.inputs.Args = image, rest[1:]
	return true
}

// splitImage is [lock.SplitImage] for a reference whose variables may have colons of their own.
func splitImage(reference string) (image, version string) {
	plain, _ := lock.ParseTemplate(reference).Expand(func(p lock.Part) (string, error) { return strings.Repeat("x", len(p.String())), nil })
	if image, _ = lock.SplitImage(plain); len(plain) != len(reference) {
		return lock.SplitImage(reference)
	}
	return reference[:len(image)], strings.TrimLeft(reference[len(image):], ":@")
}
