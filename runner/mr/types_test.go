package mr

import (
	"reflect"
	"testing"
)

func TestOnlySumItselfIsTakenForASum(t *testing.T) {
	type cents int64
	if !isSum(reflect.ValueOf(Sum[int])) || !isSum(reflect.ValueOf(Sum[int64])) {
		t.Error("Sum is not recognized")
	}
	larger := func(a, b int) int { return max(a, b) }
	if isSum(reflect.ValueOf(larger)) || isSum(reflect.ValueOf(Sum[float64])) || isSum(reflect.ValueOf(Sum[cents])) {
		t.Error("another function is taken for Sum")
	}
}
