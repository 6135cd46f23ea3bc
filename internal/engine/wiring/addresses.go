package wiring

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const (
	// maxAddresses bounds what is kept of one template or container.
	maxAddresses = 64
	// maxSetting is the length beyond which a template's variable or argument is taken for a document, and is not read.
	maxSetting = 512
)

// Address is a word in a container's settings that may name a Service.
type Address struct {
	// Setting is the variable or the flag that has it.
	Setting, Container string
	// Namespace is empty for the Pod's own. Port is zero if there is none.
	Service, Namespace string
	Port               int32
	Form               Form
	// IsQualified is whether the name has .svc, so that its namespace is no guess.
	IsQualified bool
}

// IsDialled reports whether the container is plainly meant to connect to it: it has a port or a scheme, or is in a variable like DB_HOST.
func (a Address) IsDialled() bool {
	return a.Port > 0 || (a.Form == Certain && !a.IsQualified) || strings.HasSuffix(a.Setting, "HOST")
}

// Form is how sure it is that an Address means a Service.
type Form uint8

// The forms, surest first.
const (
	// Certain is a name that ends in .svc, or one that has no dot but has a port or a scheme.
	Certain Form = iota
	// TwoLabels may be a Service and its namespace, or a domain.
	TwoLabels
	// Bare is a single word in a setting such as DB_HOST.
	Bare
	// Mention is any other word. It is enough to excuse a crash, and too little for a warning.
	Mention
)

// host is a name in the value of a setting, with its scheme and its port.
type host struct {
	scheme, name string
	port         int32
	// start and end are its place in the value.
	start, end int
}

var (
	hostPattern = regexp.MustCompile(`\b(?:([a-z][a-z0-9+:]*):///?)?([a-z][a-z0-9.-]*)(?::(\d{1,5}))?`)
	// serviceVariable matches the variables in which the kubelet passes a Service's address.
	serviceVariable = regexp.MustCompile(`([A-Z][A-Z0-9_]*)_SERVICE_HOST`)
	flagName        = regexp.MustCompile(`^--?[a-zA-Z][\w.-]*$`)
)

func hostsIn(value string) (hosts []host) {
	for _, at := range hostPattern.FindAllStringSubmatchIndex(value, 4*maxAddresses) {
		group := func(n int) string { return value[max(at[2*n], 0):max(at[2*n+1], 0)] }
		port, _ := strconv.ParseUint(group(3), 10, 16) // Without one, it is zero.
		hosts = append(hosts, host{group(1), strings.Clone(strings.TrimSuffix(group(2), ".")), int32(port), at[0], at[1]})
	}
	return hosts
}

// settingsOf yields a container's variables and arguments, each with its name.
func settingsOf(c *corev1.Container) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, env := range c.Env {
			if !yield(env.Name, env.Value) {
				return
			}
		}
		previous := ""
		for _, arg := range slices.Concat(c.Command, c.Args) {
			name, value := "an argument", arg
			if flag, assigned, _ := strings.Cut(arg, "="); flagName.MatchString(flag) && assigned != "" {
				name, value = flag, assigned
			} else if flagName.MatchString(previous) {
				name = previous
			}
			previous = arg
			if !yield(name, value) {
				return
			}
		}
	}
}

// AddressesOf returns what a container is told that may name a Service, in every form up to the least sure that is wanted.
func AddressesOf(spec *corev1.PodSpec, c *corev1.Container, least Form) (found []Address) {
	for name, value := range settingsOf(c) {
		if least < Mention && max(len(name), len(value)) > maxSetting {
			continue
		}
		for _, a := range addressesIn(spec, name, value) {
			a.Container = c.Name
			if a.Form <= least && len(found) < maxAddresses && !slices.Contains(found, a) {
				found = append(found, a)
			}
		}
	}
	return found
}

func addressesIn(spec *corev1.PodSpec, setting, value string) (found []Address) {
	for _, match := range serviceVariable.FindAllStringSubmatch(value, maxAddresses) {
		found = append(found, Address{Service: strings.ReplaceAll(strings.ToLower(match[1]), "_", "-"), Form: Mention})
	}
	value, isSafe := withoutCredentials(value)
	for _, h := range hostsIn(value) {
		a := h.address()
		if a.Service == "" {
			continue
		}
		if isSafe && h.standsAlone(value) && h.isResolvedInCluster(spec) {
			a.Form = h.form(setting, value)
		}
		if a.Form != Mention {
			a.Setting = setting
		}
		found = append(found, a)
		if a.Namespace != "" && !a.IsQualified {
			// Two labels may also be a StatefulSet's Pod and its Service.
			found = append(found, Address{Service: a.Namespace, Form: Mention})
		}
	}
	return found
}

// usesDNS reports whether a container is given a URL with a host's name, or a name in a setting for addresses.
func usesDNS(spec *corev1.PodSpec, c *corev1.Container) bool {
	for setting, value := range settingsOf(c) {
		value, _ = withoutCredentials(value[:min(len(value), maxSetting)])
		isRemote := func(h host) bool {
			isHost := h.scheme != "" || (namesAddress(setting) && h.standsAlone(value))
			isScheme := strings.HasPrefix(value[h.end:], "://") // Such as that of a URL with an IP address.
			return isHost && !isScheme && slices.Contains(networkSchemes, h.scheme) && h.isResolvedInCluster(spec)
		}
		mayHaveHost := strings.Contains(value, "://") || namesAddress(setting)
		if mayHaveHost && !isOwnAddress(setting) && slices.ContainsFunc(hostsIn(value), isRemote) {
			return true
		}
	}
	return false
}

// withoutCredentials cuts out all that may be a user and a password, which may hold any character. If it is not clear where
// they end, the value stays as it is, and is not safe to quote from.
func withoutCredentials(value string) (_ string, isSafe bool) {
	at := strings.LastIndex(value, "@")
	if at < 0 {
		return value, true
	}
	scheme, credentials, isURL := strings.Cut(value[:at], "://")
	if !isURL || strings.ContainsAny(credentials, "/?") || strings.Contains(scheme, ",") {
		return value, false
	}
	return scheme + "://" + value[at+1:], true
}

// address returns the Service that the host would be, as a Mention. It has no Service if the host is a domain.
func (h host) address() Address {
	name, _, isQualified := strings.Cut(h.name, ".svc")
	switch parts := strings.Split(name, "."); {
	case len(parts) <= 2:
		parts = append(parts, "")
		return Address{Service: parts[0], Namespace: parts[1], Port: h.port, Form: Mention, IsQualified: isQualified}
	case isQualified:
		// It is a Pod behind a headless Service, so the port is the Pod's.
		return Address{Service: parts[len(parts)-2], Namespace: parts[len(parts)-1], Form: Mention, IsQualified: true}
	default:
		return Address{}
	}
}

// standsAlone reports whether the host is a whole value, or a whole item of a list, apart from a path.
func (h host) standsAlone(value string) bool {
	before, after := strings.TrimSpace(value[:h.start]), strings.TrimSpace(value[h.end:])
	begins := before == "" || strings.HasSuffix(before, ",")
	ends := after == "" || after[0] == ',' || strings.ContainsAny(value[h.end:h.end+1], "/?")
	return begins && ends
}

func (h host) isResolvedInCluster(spec *corev1.PodSpec) bool {
	usesNodeDNS := spec.HostNetwork && spec.DNSPolicy != corev1.DNSClusterFirstWithHostNet
	if usesNodeDNS || spec.DNSPolicy == corev1.DNSDefault || spec.DNSPolicy == corev1.DNSNone {
		return false
	}
	first, _, _ := strings.Cut(h.name, ".")
	isAlias := slices.ContainsFunc(spec.HostAliases, func(alias corev1.HostAlias) bool { return slices.Contains(alias.Hostnames, h.name) })
	if isAlias || h.name == spec.Hostname || slices.Contains([]string{"localhost", "kubernetes", "metadata", "unix"}, first) {
		return false
	}
	searchesOtherDomains := spec.DNSConfig != nil && len(spec.DNSConfig.Searches) > 0
	return !searchesOtherDomains || strings.Contains(h.name, ".svc")
}

// networkSchemes are those whose host is a host. That of s3://bucket, for one, is not.
var networkSchemes = []string{
	"", "http", "https", "grpc", "grpcs", "tcp", "udp", "ws", "wss", "dns", "redis", "rediss", "amqp", "amqps", "nats", "mqtt",
	"postgres", "postgresql", "mysql", "mongodb", "jdbc:postgresql", "jdbc:mysql", "jdbc:mariadb",
}

func (h host) form(setting, value string) Form {
	isNamed, hasScheme := namesAddress(setting), h.scheme != ""
	mayBeSecret := !isNamed && text.NamesSecret(setting)
	if mayBeSecret || isOwnAddress(setting) || !slices.Contains(networkSchemes, h.scheme) {
		return Mention
	}
	name, isQualified := strings.CutSuffix(strings.TrimSuffix(h.name, ".cluster.local"), ".svc")
	switch dots := strings.Count(name, "."); {
	case isQualified && dots == 1, isQualified && dots == 2:
		return Certain
	case isQualified, dots > 1, !hasScheme && !isNamed:
		return Mention
	case dots == 1:
		return TwoLabels
	case hasScheme || h.port > 0:
		return Certain
	case strings.HasPrefix(value[h.end:], "/"):
		return Mention
	default:
		return Bare
	}
}

func wordsOf(setting string) []string {
	return strings.FieldsFunc(strings.ToLower(setting), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
}

var addressName = regexp.MustCompile(`(?i)(addr|address|addresses|hosts?|hostname|urls?|uri|endpoints?|servers?|service|brokers?)[_.-]*$`)

// namesAddress reports whether the name of a variable or a flag says that it has an address.
func namesAddress(setting string) bool {
	const longestEnding = 12
	return addressName.MatchString(setting[max(len(setting)-longestEnding, 0):])
}

// isOwnAddress reports whether a setting has the container's own names, or those that it is to avoid or accept.
func isOwnAddress(setting string) bool {
	return slices.ContainsFunc(wordsOf(setting), func(word string) bool {
		return slices.Contains([]string{
			"listen", "bind", "advertise", "advertised", "public", "external", "no", "allowed", "cors", "origins",
			"audience", "audiences", "issuer", "san", "sans", "names", "cn", "sni", "servername",
		}, word)
	})
}

// ownNumbersIn returns the numbers in a setting that may be ports of the container itself, and not of another host.
func ownNumbersIn(value string) (numbers []int32) {
	value = value[:min(len(value), maxSetting)]
	if !strings.ContainsAny(value, "0123456789") {
		return nil
	}
	for _, h := range slices.Backward(hostsIn(value)) {
		if h.port > 0 && h.name != "localhost" {
			value = value[:h.start] + value[h.end:]
		}
	}
	for digits := range strings.FieldsFuncSeq(value, func(r rune) bool { return r < '0' || r > '9' }) {
		if number, err := strconv.ParseUint(digits, 10, 16); err == nil && number > 20 {
			numbers = append(numbers, int32(number))
		}
	}
	return numbers
}
