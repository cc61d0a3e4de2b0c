#include "fieldloom/clients/room/shoot.hpp"
