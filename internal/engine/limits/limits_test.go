package limits

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// eachQuantity calls found with the keys that lead to each quantity in a type. A list is "[]".
func eachQuantity(t reflect.Type, path []string, found func([]string)) {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		found(path)
	case t.Kind() == reflect.Pointer:
		eachQuantity(t.Elem(), path, found)
	case t.Kind() == reflect.Slice:
		eachQuantity(t.Elem(), append(slices.Clip(path), "[]"), found)
	case t.Kind() == reflect.Map:
		eachQuantity(t.Elem(), append(slices.Clip(path), "cpu"), found)
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				eachQuantity(field.Type, append(slices.Clip(path), name), found)
			} else if field.Anonymous {
				eachQuantity(field.Type, path, found)
			}
		}
	}
}

func objectWith(path []string, value any) *unstructured.Unstructured {
	for _, key := range slices.Backward(path) {
		if key == "[]" {
			value = []any{value}
		} else {
			value = map[string]any{key: value}
		}
	}
	return &unstructured.Unstructured{Object: value.(map[string]any)}
}

func TestEveryQuantityOfTheDecodedTypesIsChecked(t *testing.T) {
	checked := 0
	for _, typed := range []reflect.Type{
		reflect.TypeFor[corev1.Pod](), reflect.TypeFor[corev1.PersistentVolumeClaim](), reflect.TypeFor[corev1.PersistentVolume](), reflect.TypeFor[corev1.ResourceQuota](),
	} {
		eachQuantity(typed, nil, func(path []string) {
			checked++
			if err := Check(objectWith(path, " 1e-999999999"), nil); !errors.Is(err, errQuantity) {
				t.Errorf("%s %v: got %v", typed, path, err)
			}
			if err := Check(objectWith(path, "1.5e18"), nil); err != nil {
				t.Errorf("%s %v: got %v", typed, path, err)
			}
		})
	}
	if checked < 20 {
		t.Errorf("only %d quantities were found", checked)
	}
	if err := Check(objectWith([]string{"spec", "nodeSelector", "commit"}, "12e3456"), nil); err != nil {
		t.Errorf("a commit is taken for a quantity: %v", err)
	}
}

func TestParseQuantity(t *testing.T) {
	for in, refused := range map[string]bool{
		"100m": false, "1E": false, "12e6": false, "2Ei": false, "0.000000001": false,
		"1e-999999999": true, "\u00a01e-999999999": true, "+1E999999999": true, ".1e-100": true, "0." + strings.Repeat("0", 1<<20) + "1": true,
	} {
		if _, err := ParseQuantity(in); errors.Is(err, errQuantity) != refused || !refused && err != nil {
			t.Errorf("%.20s: got %v", in, err)
		}
	}
}

func TestTemplateIsBounded(t *testing.T) {
	for name, c := range map[string]struct {
		apiVersion, list string
		items            int
		want             string
	}{
		"as many containers as may be":       {"apps/v1", "containers", MaxContainers, ""},
		"one more":                           {"apps/v1", "initContainers", MaxContainers + 1, "201 containers"},
		"volumes":                            {"apps/v1", "volumes", maxTemplateValues, "50000 fields"},
		"a template that is not one of Pods": {"x.test/v1", "volumes", maxTemplateValues, ""},
	} {
		obj := objectWith([]string{"apiVersion"}, c.apiVersion)
		err := Check(obj, fields.Map{"spec": map[string]any{c.list: make([]any, c.items)}})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
