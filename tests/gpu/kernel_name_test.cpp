#include "gpu/kernel_name.h"

#include "tests/support/catch.h"

namespace gpurr::test {

// void outer::(anonymous namespace)::apply<4, outer::Add<float>, std::array<char*, 2ul>>(int, outer::Add<float>, ...)
constexpr const char* kTemplate = "_ZN5outer12_GLOBAL__N_15applyILi4ENS_3AddIfEESt5arrayIPcLm2EEEEviT0_T1_";

TEST_CASE("a short name keeps what tells instances of a template apart") {
  CHECK(shortName("_ZN4heat7diffuseEPfPKf") == "diffuse");
  CHECK(shortName(kTemplate) == "apply<4, Add<float>, array<char*, 2ul>>");
  CHECK(shortName(kTemplate, 30) == "apply<4, Add<>, array<>>");
  CHECK(baseName(kTemplate) == "apply");
  CHECK_THAT(demangledName(kTemplate), has("outer::(anonymous namespace)::apply<4, outer::Add<float>"));
}

TEST_CASE("a name that a profiler has demangled is shortened alike, and a plain one with brackets is not") {
  CHECK(shortName(demangledName(kTemplate)) == shortName(kTemplate));
  CHECK(shortName("gemm (first)") == "gemm (first)");
  CHECK(shortName("(copy to host)") == "(copy to host)");
  CHECK(shortName("(anonymous namespace)::scale(float*)") == "scale");
}

TEST_CASE("a name that doubles with every few letters stays mangled") {
  std::string symbol = "_Z1f1AIiiE";
  for (const char earlier : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVW"))
    symbol += format("S_IS{0}_S{0}_E", earlier);
  CHECK(demangledName(symbol) == symbol);
  CHECK(demangledName(symbol.substr(0, 20)) == "f(A<int, int>, A<A<int, int>, A<int, int> >)");
}

TEST_CASE("a lambda is named after the function around it") {
  CHECK(shortName("_Z4eachIZZN2ns5clampERiENKUlvE_clEvEUlfE_EvT_") == "each<clamp>");
}

TEST_CASE("a long plain name keeps both ends") {
  CHECK(shortName("sm90_gemm_bf16_tile128x256_stage3", 21) == "sm90_gemm...56_stage3");
}

TEST_CASE("a name that cannot be demangled is shown, made printable") { CHECK(shortName("_Z\x1b[2J") == "_Z\\x1b[2J"); }

}  // namespace gpurr::test
