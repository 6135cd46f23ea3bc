package wiring

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/fuzz"
)

func addressesInVariable(name, value string) []Address {
	return AddressesOf(&corev1.PodSpec{}, &corev1.Container{Env: []corev1.EnvVar{{Name: name, Value: value}}}, Bare)
}

func TestNoPartOfAPasswordIsTakenForAnAddress(t *testing.T) {
	for setting, want := range map[string]string{
		"DB_URL=postgres://app:hunter2@db:5432/shop":     "[db:5432]",
		"DB_URL=postgres://app:a,hunter:2,b@db:5432":     "[db:5432]",
		"DB_URL=mongodb://app:p@ss@db:27017,replica:270": "[db:27017 replica:270]",
		"DB_URL=postgres://app:1234/hunter@db":           "[]",
		"DB_URL=postgres://app:1234?hunter@db":           "[]",
		"DB_URL=app:1234,hunter@db":                      "[]",
		"DB_PASSWORD=http://hunter:2":                    "[]",
		"TOKEN_URL=http://login:80":                      "[login:80]",
	} {
		name, value, _ := strings.Cut(setting, "=")
		var got []string
		for _, a := range addressesInVariable(name, value) {
			got = append(got, fmt.Sprint(a.Service, ":", a.Port))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", setting, got, want)
		}
	}
}

// FuzzAddresses takes each line as a variable and as an argument, and the whole text as a password.
func FuzzAddresses(f *testing.F) {
	fuzz.Bounded(f, fuzz.Budget{Base: 1 << 20, PerByte: 1000}, []fuzz.Seed{
		{Repeated: "DB_URL=postgres://app:secret@db.prod.svc.cluster.local:5432/shop\n"},
		{Head: "BROKERS=", Repeated: "kafka-0.kafka.prod.svc:9092,"},
		{Repeated: "--server\napi.prod\n--listen=:80\n"},
		{Head: "HOST=", Repeated: "a.", Tail: "svc"},
	}, func(t *testing.T, text string) func() {
		container := corev1.Container{Args: strings.Split(text, "\n")}
		for _, line := range container.Args {
			name, value, _ := strings.Cut(line, "=")
			container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
		}
		return func() {
			if found := AddressesOf(&corev1.PodSpec{}, &container, Mention); len(found) > maxAddresses {
				t.Errorf("%d addresses are kept", len(found))
			}
			for _, a := range addressesInVariable("DB_URL", "postgres://app:"+text+"@db:5432") {
				if a.Service != "db" || a.Namespace != "" || a.Port != 5432 {
					t.Errorf("the password shows in %+v", a)
				}
			}
		}
	})
}
