package engine_test

import (
	"testing"
)

func TestAFilterKeepsTheDeletesThatItCannotJudge(t *testing.T) {
	l := newLake(t)
	load := changeFeed
	load.Where = "shop = 'a'"
	l.load(load, "id,shop,op\n1,a,I\n2,a,I\n3,b,I\n4,,I\n")
	l.load(load, "id,shop,op\n1,,D\n2,b,D\n")
	l.has("t", `{"id":2,"shop":"a"}`)
}
