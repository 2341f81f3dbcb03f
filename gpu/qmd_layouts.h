// Where each generation of GPU keeps the fields of a QMD. The positions are from NVIDIA's open-gpu-doc; only V04_00
// has been tried on hardware. Each release is its layout's last, which Hopper's driver is known to leave free.
#pragma once

#include <array>

#include "gpu/qmd.h"

namespace gpurr::qmd_layouts {

using Positions = QmdLayout::Positions;

// Kepler to Pascal.
constexpr Positions kV01{.name = "V01_06/07",
                         .bytes = 256,
                         .firstVersion = 0x16,
                         .lastVersion = 0x17,
                         .version = {583, 576},
                         .grid = {{415, 384}, {431, 416}, {447, 432}},
                         .block = {{607, 592}, {623, 608}, {639, 624}},
                         .registers = {1503, 1496},
                         .sharedBytes = {561, 544},
                         .programAddress = {287, 256},
                         .mask = {735, 672},
                         .release = {{203, 203}, {895, 872}, {871, 832}, {927, 896}}};

constexpr Positions kV0200 = [] {
  Positions at = kV01;
  at.name = "V02_00";
  at.firstVersion = at.lastVersion = 0x20;
  at.grid.z = {463, 448};
  at.registers = {991, 984};
  return at;
}();

constexpr Positions kPascal = [] {
  Positions at = kV0200;
  at.name = "V02_01";
  at.firstVersion = at.lastVersion = 0x21;
  at.release.enable = {139, 139};
  return at;
}();

// Volta to Ampere.
constexpr Positions kVolta = [] {
  Positions at = kPascal;
  at.name = "V02_02/03/04";
  at.firstVersion = 0x22;
  at.lastVersion = 0x24;
  at.registers = {656, 648};
  at.sharedConfiguration = {662, 657};
  at.programAddress = {1584, 1536};
  return at;
}();

// Ampere and Ada.
constexpr Positions kAmpere = [] {
  Positions at = kVolta;
  at.name = "V03_00";
  at.firstVersion = at.lastVersion = 0x30;
  at.reservedSharedBytes = 1024;
  at.release = {{1719, 1719}, {1727, 1704}, {1703, 1664}, {1791, 1728}};
  return at;
}();

// Ada's mask goes on in two fields that Ampere, with the same version, leaves undefined.
constexpr std::string_view kAda = "sm_89";
constexpr std::array<QmdLayout::Bits, 2> kAdaMask = {{{377, 372}, {380, 379}}};
constexpr size_t kAdaMaskBits = 8;

constexpr Positions kHopper{.name = "V04_00",
                            .bytes = 384,
                            .firstVersion = 0x40,
                            .lastVersion = 0x40,
                            .reservedSharedBytes = 1024,
                            .canRedirect = true,
                            .version = {583, 576},
                            .type = {25, 23},
                            .grid = {{1055, 1024}, {1071, 1056}, {1103, 1088}},
                            .block = {{1167, 1152}, {1183, 1168}, {1199, 1184}},
                            .cluster = {{2149, 2144}, {2157, 2152}, {2165, 2160}},
                            .cooperativeGrid = {{2223, 2208}, {2239, 2224}, {2255, 2240}},
                            .registers = {1208, 1200},
                            .sharedBytes = {601, 584},
                            .sharedConfiguration = {625, 620},
                            .programAddress = {1272, 1216},
                            .maskValid = {31, 31},
                            .mask = {2559, 2432},
                            .release = {{352, 352}, {367, 352}, {959, 896}, {1023, 960}}};

constexpr Positions kV0401 = [] {
  Positions at = kHopper;
  at.name = "V04_01";
  at.firstVersion = at.lastVersion = 0x41;
  at.canRedirect = false;
  at.block.z = {1191, 1184};
  return at;
}();

constexpr Positions kBlackwell{.name = "V05_00",
                               .bytes = 384,
                               .firstVersion = 0x50,
                               .lastVersion = 0x50,
                               .reservedSharedBytes = 1024,
                               .version = {471, 464},
                               .type = {153, 151},
                               .grid = {{1279, 1248}, {1295, 1280}, {1327, 1312}},
                               .block = {{1103, 1088}, {1119, 1104}, {1127, 1120}},
                               .cluster = {{2053, 2048}, {2061, 2056}, {2069, 2064}},
                               .cooperativeGrid = {{2127, 2112}, {2143, 2128}, {2159, 2144}},
                               .registers = {1136, 1128},
                               .sharedBytes = {1162, 1152, 7},
                               .sharedConfiguration = {1180, 1175},
                               .programAddress = {1076, 1024, 4},
                               .maskValid = {159, 159},
                               .mask = {2495, 2240},
                               .release = {{320, 320}, {335, 320}, {952, 896}, {1023, 960}}};

// V05 comes last: V04 has a pointer where V05 has its version, while V05 has the upper half of a counter where the
// others have theirs.
inline constexpr std::array kAll = {QmdLayout(kHopper), QmdLayout(kV01),    QmdLayout(kV0200), QmdLayout(kPascal),
                                    QmdLayout(kVolta),  QmdLayout(kAmpere), QmdLayout(kV0401), QmdLayout(kBlackwell)};

}  // namespace gpurr::qmd_layouts
